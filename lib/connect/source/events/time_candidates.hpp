// Tells which properties could be the time of an event.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "core/base/buffer.hpp"
#include "core/json/text.hpp"
#include "sql/calendar/event_time_reader.hpp"

namespace ep::source {

// What an EventTimeReader is given for a JSON value: the content of a string, or else the value as written.
inline std::string_view time_text_of(std::string_view raw, Buffer& scratch) {
  return raw.starts_with('"') ? json::unquote(raw, scratch) : raw;
}

// Whether a property is probably a timestamp: a value that reads as one, or a number named like a time.
bool looks_like_time(std::string_view name, std::string_view raw, const calendar::EventTimeReader& reader);

// Such as `date` with 20260302. That is worth suggesting, but too weak to rival another time.
bool may_be_date_of_digits(std::string_view name, std::string_view text);

// A cell that has lost its date format holds the days since 1900.
bool may_be_spreadsheet_date(std::string_view text);
// The expression that makes epoch seconds of those.
std::string from_spreadsheet_date(std::string_view path);

// Whether ten digits spell yyyyMMddHH, and as epoch seconds would be after `now`.
bool may_be_date_and_hour(std::string_view text, EventTime now);

// A time that a table keeps in two neighbouring columns: a date, and a time of day.
struct SplitTime {
  std::array<std::string, 2> paths;
  std::string expression;  // For --time.
  std::string text;        // What that gives.
  // For a clock without colons. A later row may show that it has more.
  std::size_t clock_digits = 0;
};

std::optional<SplitTime> find_split_time(std::string_view object, const calendar::EventTimeReader& reader);

// If the property `candidate` is a mere date, such as one of birth: the path of one that is named like the
// event time, but is null.
std::optional<std::string> find_unset_time(std::string_view object, std::string_view candidate);

}  // namespace ep::source
