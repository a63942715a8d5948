// The pieces that every spelling of a time is made of. A method that fails leaves the position as it was.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "core/base/text.hpp"
#include "core/time/civil.hpp"
#include "sql/calendar/written_zone.hpp"

namespace ep::calendar {

// A position in a text. To look ahead, copy it.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  bool at_end() const { return rest_.empty(); }
  std::string_view rest() const { return rest_; }
  char peek() const { return rest_.empty() ? '\0' : rest_.front(); }

  bool accept(char c) { return !at_end() && peek() == c && skip(1); }
  bool accept(std::string_view text) { return rest_.starts_with(text) && skip(text.size()); }
  bool accept_any(std::string_view set) { return set.find(peek()) != std::string_view::npos && skip(1); }
  bool accept_ignoring_case(std::string_view text) {
    return equals_ignoring_case(rest_.substr(0, text.size()), text) && skip(text.size());
  }
  // Steps over a sign, if there is one. Gives -1 for a minus, else 1.
  int sign() {
    if (accept('-')) return -1;
    accept('+');
    return 1;
  }
  // Returns whether there were any.
  bool skip_blanks() {
    return !take_while([](char c) { return c == ' ' || c == '\t'; }).empty();
  }

  template <typename Predicate>
  std::string_view take_while(Predicate wanted) {
    std::size_t size = 0;
    while (size < rest_.size() && wanted(rest_[size])) ++size;
    const std::string_view taken = rest_.substr(0, size);
    skip(size);
    return taken;
  }

  int digits_ahead() const { return static_cast<int>(Scanner{*this}.take_while(is_digit).size()); }

  // Reads as many digits as there are, up to `most`, which is at most 18.
  template <typename Integer>
  bool number(Integer& result, int least, int most) {
    std::int64_t value = 0;
    std::size_t size = 0;
    for (; static_cast<int>(size) < most && size < rest_.size() && is_digit(rest_[size]); ++size) {
      value = (value * 10) + (rest_[size] - '0');
    }
    if (static_cast<int>(size) < least) return false;
    result = static_cast<Integer>(value);
    return skip(size);
  }

  // The digits after a decimal point. Those past the ninth are dropped.
  int nanoseconds();

  // One of `names` or its first three letters, in any case. Counts from 1.
  std::optional<int> name(std::span<const std::string_view> names);

  // "19:11", "19:11:41" or "19:11:41.123", into the fields of a time of day. Their ranges are not checked.
  bool clock(DateTime& fields);

  // "+5", "+05", "+0530", "+05:30" or "+05:30:15", up to 18 hours.
  std::optional<std::chrono::seconds> offset();

  // "Z", an offset, "UTC", "GMT+1", "CEST" or "Europe/Paris".
  std::optional<WrittenZone> zone();
  // As zone(), but any word in capitals passes for an abbreviation.
  std::optional<WrittenZone> zone_or_capitals();

 private:
  bool skip(std::size_t size) {
    rest_.remove_prefix(size);
    return true;
  }

  std::string_view rest_;
};

}  // namespace ep::calendar
