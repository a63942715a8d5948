// The primitives of Avro's binary encoding, read with bounds checks.
#pragma once

#include <cstdint>
#include <string_view>

#include "core/base/error.hpp"

namespace ep::avro {

class Truncated : public RecordError {
 public:
  Truncated() : RecordError{"the data ends in the middle of a value"} {}
};

class Cursor {
 public:
  explicit Cursor(std::string_view bytes) : rest_(bytes) {}

  // An int or a long: zigzag, seven bits to a byte.
  std::int64_t integer() {
    std::uint64_t bits = 0;
    for (unsigned shift = 0;; shift += 7) {
      const auto byte = static_cast<unsigned char>(take(1).front());
      if (shift == 63 && byte > 1) throw RecordError{"an integer has more than 64 bits"};
      bits |= std::uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) return static_cast<std::int64_t>((bits >> 1) ^ (0 - (bits & 1)));
    }
  }

  std::uint64_t length() {
    const std::int64_t number = integer();
    if (number < 0) throw RecordError{"a length is negative"};
    return static_cast<std::uint64_t>(number);
  }

  // How many items of an array or a map follow. 0 ends it.
  std::uint64_t item_count() {
    const std::int64_t count = integer();
    if (count >= 0) return static_cast<std::uint64_t>(count);
    length();  // A negative count is followed by the size of its items, for readers that skip them.
    return 0 - static_cast<std::uint64_t>(count);
  }

  std::string_view take(std::uint64_t size) {
    if (size > rest_.size()) throw Truncated{};
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  std::string_view bytes() { return take(length()); }
  std::string_view rest() const { return rest_; }

 private:
  std::string_view rest_;
};

// Of up to eight bytes.
constexpr std::uint64_t big_endian(std::string_view bytes) {
  std::uint64_t number = 0;
  for (const char byte : bytes) number = number << 8 | static_cast<unsigned char>(byte);
  return number;
}

constexpr std::uint64_t little_endian(std::string_view bytes) {
  std::uint64_t number = 0;
  for (std::size_t i = bytes.size(); i-- > 0;) number = number << 8 | static_cast<unsigned char>(bytes[i]);
  return number;
}

}  // namespace ep::avro
