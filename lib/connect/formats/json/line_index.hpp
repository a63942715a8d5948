// Finds the ends of many lines of JSON in one pass, which is quicker than a search for each. The same pass
// watches for a second object on a line, as `cat` leaves one after a file with no final newline.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "connect/formats/input.hpp"

namespace ep::formats {

class LineIndex {
 public:
  // The index of the first newline in the bytes of `input`, or npos if there is none or a second object
  // precedes it.
  std::size_t find_newline(Input& input) {
    while (next_ < count_ && base_ + ends_[next_] < input.offset()) ++next_;
    return next_ < count_ ? base_ + ends_[next_] - input.offset() : refill(input);
  }

 private:
  std::size_t refill(Input& input);

  std::uint64_t base_ = 0;  // The offset in the input from which the ends count.
  std::array<std::uint32_t, 256> ends_{};
  std::size_t count_ = 0;
  std::size_t next_ = 0;
};

}  // namespace ep::formats
