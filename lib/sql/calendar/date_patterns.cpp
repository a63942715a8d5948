#include "sql/calendar/date_patterns.hpp"

#include <fmt/format.h>

#include "core/base/text.hpp"
#include "sql/calendar/scanner.hpp"

namespace ep::calendar {
namespace {

std::string pattern_for_clock(Scanner in) {
  if (!in.accept(' ')) return {};
  const bool has_half_day = to_upper(in.rest()).ends_with("AM") || to_upper(in.rest()).ends_with("PM");
  const auto field = [&](char letter) {
    return std::string(in.take_while(is_digit).size() == 2 ? 2 : 1, letter);
  };
  std::string pattern = ' ' + field(has_half_day ? 'h' : 'H');
  for (const char letter : {'m', 's'}) {
    if (in.accept(':')) pattern += ':' + field(letter);
  }
  if (in.accept('.')) pattern += '.' + std::string(in.take_while(is_digit).size(), 'S');
  return has_half_day ? pattern + " a" : pattern;
}

}  // namespace

std::vector<DatePattern> patterns_for_date(std::string_view text) {
  Scanner in{trim(text)};
  const std::string_view first = in.take_while(is_digit);
  const char separator = in.peek();
  in.accept(separator);
  const std::string_view second = in.take_while([](char c) { return is_digit(c) || is_letter(c); });
  in.accept(separator);
  const std::string_view third = in.take_while(is_digit);

  std::vector<DatePattern> patterns;
  const auto add = [&](std::string_view first_field, std::string_view a, std::string_view b,
                       std::string_view c) {
    patterns.push_back(
        {first_field, fmt::format("{1}{0}{2}{0}{3}{4}", separator, a, b, c, pattern_for_clock(in))});
  };
  const auto is_up_to = [](std::string_view field, int most) {
    const std::int64_t number = parse_integer(field).value_or(0);
    return number >= 1 && number <= most;
  };
  const bool is_padded = first.size() == 2 && second.size() >= 2;
  const std::string_view day = is_padded ? "dd" : "d";
  const std::string_view month = is_padded ? "MM" : "M";
  const std::string_view year = third.size() == 2 ? "yy" : "yyyy";
  if (!parse_integer(second)) add("day", day, second.size() > 3 ? "MMMM" : "MMM", year);
  if (is_up_to(first, 31) && is_up_to(second, 12)) add("day", day, month, year);
  if (is_up_to(first, 12) && is_up_to(second, 31)) add("month", month, day, year);
  if (is_padded && third.size() == 2 && is_up_to(second, 12) && is_up_to(third, 31))
    add("year", year, month, day);
  return patterns;
}

}  // namespace ep::calendar
