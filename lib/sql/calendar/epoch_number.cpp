#include "sql/calendar/epoch_number.hpp"

#include <fmt/format.h>

#include "sql/calendar/scanner.hpp"
#include "sql/calendar/time_pattern.hpp"

namespace ep::calendar {
namespace {

// A number as the digits around its decimal point, times a power of ten.
struct DecimalText {
  bool negative = false;
  std::string_view whole;
  std::string_view fraction;
  std::int64_t exponent = 0;

  bool read(std::string_view text) {
    Scanner in{text};
    negative = in.sign() < 0;
    whole = in.take_while(is_digit);
    if (in.accept('.')) fraction = in.take_while(is_digit);
    if (in.accept_any("eE")) {
      const int sign = in.sign();
      if (!in.number(exponent, 1, 9)) return false;
      exponent *= sign;
    }
    return !whole.empty() && in.at_end();
  }

  // Counted from the first that was written. Those not written are zero.
  int digit(std::size_t index) const {
    if (index < whole.size()) return whole[index] - '0';
    return index - whole.size() < fraction.size() ? fraction[index - whole.size()] - '0' : 0;
  }
};

int unit_by_size(std::int64_t whole_digits) {
  if (whole_digits <= 11) return 9;
  if (whole_digits <= 14) return 6;
  return whole_digits <= 17 ? 3 : 0;
}

std::variant<EventTime, Unreadable> checked(Int128 nanos) {
  const EventTime time{Duration{nanos}};
  if (is_in_range(time)) return time;
  return Unreadable::kOutOfRange;
}

std::variant<EventTime, Unreadable> read_decimal(std::string_view text, std::optional<int> unit_digits) {
  constexpr int kDigitsOfLastTime = 21;
  DecimalText number;
  if (!number.read(trim(text))) return Unreadable::kUnknownSpelling;
  const std::size_t size = number.whole.size() + number.fraction.size();
  std::size_t first = 0;
  while (first < size && number.digit(first) == 0) ++first;
  if (first == size) return EventTime{};

  const std::int64_t whole_digits =
      std::ssize(number.whole) - static_cast<std::int64_t>(first) + number.exponent;
  const std::int64_t digits = whole_digits + unit_digits.value_or(unit_by_size(whole_digits));
  if (digits > kDigitsOfLastTime) return Unreadable::kOutOfRange;
  Int128 nanos = 0;
  for (std::int64_t i = 0; i < digits; ++i) nanos = (nanos * 10) + number.digit(first++);
  return checked(number.negative ? -nanos : nanos);
}

}  // namespace

std::variant<EventTime, Unreadable> read_epoch_number(std::string_view text, std::optional<int> unit_digits) {
  if (text.empty() || text.size() > 19 || text.front() == '0') return read_decimal(text, unit_digits);
  std::uint64_t number = 0;
  for (const char c : text) {
    if (!is_digit(c)) return read_decimal(text, unit_digits);
    number = (number * 10) + static_cast<std::uint64_t>(c - '0');
  }
  return checked(Int128{number} * nanos_per_digit(9 - unit_digits.value_or(unit_by_size(std::ssize(text)))));
}

std::optional<std::string> doubt_about_epoch_number(std::string_view text) {
  if (!text.starts_with("19") && !text.starts_with("20")) return std::nullopt;
  // Not yyyyMMddHH, since ten digits are what epoch seconds have today.
  for (const std::string_view format : {"yyyyMMdd", "yyyyMMddHHmm", "yyyyMMddHHmmss", "yyyyMMddHHmmssSSS"}) {
    if (TimePattern{format, TimePattern::Dialect::kEventTime}.parse(text)) {
      return fmt::format("{} is read as an epoch number; if it is a date, give --time-format {}", text,
                         format);
    }
  }
  return std::nullopt;
}

}  // namespace ep::calendar
