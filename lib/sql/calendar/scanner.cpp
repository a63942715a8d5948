#include "sql/calendar/scanner.hpp"

namespace ep::calendar {
namespace {

bool is_in_region_name(char c) {
  return is_letter(c) || is_digit(c) || c == '/' || c == '_' || c == '-' || c == '+';
}

}  // namespace

int Scanner::nanoseconds() {
  const std::string_view digits = take_while(is_digit);
  int result = 0;
  for (std::size_t i = 0; i < 9; ++i) result = (result * 10) + (i < digits.size() ? digits[i] - '0' : 0);
  return result;
}

std::optional<int> Scanner::name(std::span<const std::string_view> names) {
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (to_upper(peek()) != names[i].front()) continue;
    if (accept_ignoring_case(names[i]) || accept_ignoring_case(names[i].substr(0, 3))) return i + 1;
  }
  return std::nullopt;
}

bool Scanner::clock(DateTime& fields) {
  Scanner in = *this;
  if (!in.number(fields.hour, 1, 2) || !in.accept(':') || !in.number(fields.minute, 1, 2)) return false;
  if (in.accept(':')) {
    if (!in.number(fields.second, 1, 2)) return false;
    if (Scanner fraction = in; fraction.accept_any(".,") && is_digit(fraction.peek())) {
      fields.nanosecond = fraction.nanoseconds();
      in = fraction;
    }
  }
  *this = in;
  return true;
}

std::optional<std::chrono::seconds> Scanner::offset() {
  Scanner in = *this;
  const int sign = in.peek() == '-' ? -1 : 1;
  int hours = 0;
  int minutes = 0;
  int seconds = 0;
  if (!in.accept_any("+-") || !in.number(hours, 1, in.digits_ahead() == 3 ? 1 : 2)) return std::nullopt;
  for (int* part : {&minutes, &seconds}) {
    Scanner ahead = in;
    ahead.accept(':');
    if (ahead.number(*part, 2, 2)) in = ahead;
  }
  const int total = (((hours * 60) + minutes) * 60) + seconds;
  if (minutes > 59 || seconds > 59 || total > 18 * 3600) return std::nullopt;
  *this = in;
  return std::chrono::seconds{sign * total};
}

std::optional<WrittenZone> Scanner::zone() {
  if (const auto ahead = offset()) return WrittenZone{Zone{*ahead}};
  Scanner in = *this;
  const std::string_view word = in.take_while(is_letter);
  std::optional<WrittenZone> result;
  if (in.peek() == '/') {
    in = *this;
    if (const std::optional<Zone> region = Zone::find(in.take_while(is_in_region_name))) result = {*region};
  } else if (equals_ignoring_case(word, "Z")) {
    result = WrittenZone{};
  } else if (equals_ignoring_case(word, "UTC") || equals_ignoring_case(word, "GMT") || word == "UT") {
    result = {Zone{in.offset().value_or(std::chrono::seconds{0})}};
  } else if (is_common_abbreviation(word)) {
    result = {.abbreviation = word};
  }
  if (result) *this = in;
  return result;
}

std::optional<WrittenZone> Scanner::zone_or_capitals() {
  if (const std::optional<WrittenZone> known = zone()) return known;
  const std::string_view word = take_while([](char c) { return c >= 'A' && c <= 'Z'; });
  return word.empty() ? std::nullopt : std::optional{WrittenZone{.abbreviation = word}};
}

}  // namespace ep::calendar
