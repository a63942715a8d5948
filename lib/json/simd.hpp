// Finds, 64 bytes at a time, the bytes that interrupt a JSON string: quotes, backslashes and control
// characters. SSE2 and NEON are part of x86-64 and ARM64, so every such machine runs this.
#pragma once

#include <cstddef>
#include <cstdint>

#if defined(__SSE2__)
#include <emmintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

namespace ep::json::simd {

inline constexpr std::ptrdiff_t kWindow = 64;

struct Window {
  std::uint64_t stops = 0;  // Bit i stands for byte i.
  bool ascii = true;
};

inline Window classify_plainly(const char* bytes) {
  Window window;
  for (int i = 0; i < kWindow; ++i) {
    const auto byte = static_cast<unsigned char>(bytes[i]);
    if (byte == '"' || byte == '\\' || byte < 0x20) window.stops |= std::uint64_t{1} << i;
    if (byte >= 0x80) window.ascii = false;
  }
  return window;
}

#if defined(__SSE2__)

inline Window classify(const char* bytes) {
  Window window;
  __m128i all = _mm_setzero_si128();
#pragma GCC unroll 4
  for (int i = 0; i < kWindow; i += 16) {
    const __m128i chunk = _mm_loadu_si128(reinterpret_cast<const __m128i*>(bytes + i));
    // Flipping bit 1 turns the quote into 0x20 and keeps the controls below it, so one comparison finds both.
    const __m128i flipped = _mm_xor_si128(chunk, _mm_set1_epi8(2));
    const __m128i low = _mm_cmpeq_epi8(_mm_min_epu8(flipped, _mm_set1_epi8(0x20)), flipped);
    const __m128i stops = _mm_or_si128(low, _mm_cmpeq_epi8(chunk, _mm_set1_epi8('\\')));
    window.stops |= static_cast<std::uint64_t>(_mm_movemask_epi8(stops)) << i;
    all = _mm_or_si128(all, chunk);
  }
  window.ascii = _mm_movemask_epi8(all) == 0;
  return window;
}

#elif defined(__aarch64__)

inline Window classify(const char* bytes) {
  const uint8x16_t weights = {1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
  uint8x16_t all = vdupq_n_u8(0);
  const auto weighted_stops = [&](int offset) {
    const uint8x16_t chunk = vld1q_u8(reinterpret_cast<const std::uint8_t*>(bytes + offset));
    const uint8x16_t low = vcleq_u8(veorq_u8(chunk, vdupq_n_u8(2)), vdupq_n_u8(0x20));
    all = vorrq_u8(all, chunk);
    return vandq_u8(vorrq_u8(low, vceqq_u8(chunk, vdupq_n_u8('\\'))), weights);
  };
  const uint8x16_t first = weighted_stops(0);
  const uint8x16_t second = weighted_stops(16);
  const uint8x16_t third = weighted_stops(32);
  const uint8x16_t fourth = weighted_stops(48);
  const uint8x16_t sums = vpaddq_u8(vpaddq_u8(first, second), vpaddq_u8(third, fourth));
  return {vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(sums, sums)), 0), vmaxvq_u8(all) < 0x80};
}

#else

inline Window classify(const char* bytes) { return classify_plainly(bytes); }

#endif

}  // namespace ep::json::simd
