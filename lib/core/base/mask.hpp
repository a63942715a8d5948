// Text is examined in windows of 64 bytes. Bit i of a mask stands for byte i of a window.
#pragma once

#include <cstddef>
#include <cstdint>

namespace ep {

using Mask = std::uint64_t;
inline constexpr std::ptrdiff_t kWindow = 64;

// The index of the lowest bit of a mask that is not 0.
constexpr std::size_t first_bit(Mask mask) { return static_cast<unsigned>(__builtin_ctzll(mask)); }
constexpr Mask lowest_bit(Mask mask) { return mask & -mask; }
constexpr Mask all_if(bool condition) { return -Mask{condition}; }

}  // namespace ep
