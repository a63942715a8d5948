// The values of --time-format to suggest for a date that can be read in several ways.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ep::calendar {

struct DatePattern {
  std::string_view first_field;  // "day", "month" or "year"
  std::string text;
};

// Those that could fit a text such as "03.04.2026 08:05", "26-03-14" or "04-Mar-26".
std::vector<DatePattern> patterns_for_date(std::string_view text);

}  // namespace ep::calendar
