// Times that are written as a number of seconds, millis, micros or nanos since the epoch.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "sql/calendar/spellings.hpp"

namespace ep::calendar {

// Reads a decimal number exactly. Its unit is ten to the power `unit_digits` nanoseconds, or by default the
// largest of the four that gives a time before the year 5138.
std::variant<EventTime, Unreadable> read_epoch_number(std::string_view text, std::optional<int> unit_digits);

// 20260101 is an epoch number, and a counter that passes through it must stay one. But its writer may have
// meant a date. If `text` spells one, gives a note for the user that names the --time-format for it.
std::optional<std::string> doubt_about_epoch_number(std::string_view text);

}  // namespace ep::calendar
