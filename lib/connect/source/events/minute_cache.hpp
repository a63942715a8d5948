// Remembers the last time that was read. Its neighbours mostly differ only in their seconds, in any spelling.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "core/base/time.hpp"

namespace ep::source {

class MinuteCache {
 public:
  // Without `knows_seconds`, only the very same text is found again.
  void remember(std::string_view text, EventTime time, bool knows_seconds);
  // Returns kEndOfTime for a text of another minute.
  EventTime find(std::string_view text) const;
  void clear() { size_ = 0; }

 private:
  static constexpr std::size_t kLongest = 48;

  std::int64_t nanoseconds_in(std::string_view text) const;

  std::size_t size_ = 0;
  std::array<char, kLongest> text_{};
  // All ones for the bytes that must be the same, and 0 for the digits of the seconds and their fraction.
  std::array<char, kLongest> mask_{};
  // Where those digits are. Both are 0 if that is not known.
  std::size_t seconds_begin_ = 0;
  std::size_t seconds_end_ = 0;
  std::int64_t last_digit_unit_ = 0;
  EventTime minute_;
};

}  // namespace ep::source
