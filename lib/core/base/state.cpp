// Numbers are LEB128, signed ones zigzagged first, and a text is its length and its bytes.
#include "core/base/state.hpp"

#include <algorithm>

#include "core/base/error.hpp"

namespace ep {
namespace {

using Unsigned128 = unsigned __int128;

constexpr int kBitsInNineBytes = 63;

template <typename Unsigned>
Unsigned read_varint(std::string_view& rest) {
  Unsigned value = 0;
  for (std::size_t i = 0; i < std::min(rest.size(), (8 * sizeof value + 6) / 7); ++i) {
    const auto byte = static_cast<unsigned char>(rest[i]);
    value |= static_cast<Unsigned>(byte & 0x7FU) << (7 * i);
    if (byte >= 0x80) continue;
    rest.remove_prefix(i + 1);
    return value;
  }
  StateReader::fail();
}

}  // namespace

void StateWriter::long_number(std::uint64_t value) {
  char* const begin = bytes_.room(10);
  char* at = begin;
  for (; value >= 0x80; value >>= 7) *at++ = static_cast<char>(value | 0x80);
  *at++ = static_cast<char>(value);
  bytes_.commit(static_cast<std::size_t>(at - begin));
}

// Only the bytes beyond the ninth need the slow arithmetic of 128 bits, and a time of this era has none.
void StateWriter::integer(Int128 value) {
  Unsigned128 zigzag = static_cast<Unsigned128>(value) << 1 ^ static_cast<Unsigned128>(value >> 127);
  for (; zigzag >> kBitsInNineBytes != 0; zigzag >>= 7) bytes_.push_back(static_cast<char>(zigzag | 0x80));
  number(static_cast<std::uint64_t>(zigzag));
}

std::uint64_t StateReader::long_number() { return read_varint<std::uint64_t>(rest_); }

Int128 StateReader::integer() {
  const auto is_last = [](char byte) { return (byte & 0x80) == 0; };
  const bool is_short = std::ranges::any_of(rest_.substr(0, kBitsInNineBytes / 7), is_last);
  const Unsigned128 zigzag = is_short ? read_varint<std::uint64_t>(rest_) : read_varint<Unsigned128>(rest_);
  return static_cast<Int128>(zigzag >> 1 ^ -(zigzag & 1));
}

Duration StateReader::duration() {
  const Duration value{integer()};
  const Duration farthest = 4 * kEndOfTime.time_since_epoch();
  if (value > farthest || value < -farthest) fail();
  return value;
}

void StateReader::fail() { throw Failure{"the saved state is damaged"}; }

}  // namespace ep
