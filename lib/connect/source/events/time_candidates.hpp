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

// A time that a table keeps in two neighbouring columns: a date, and a time of day.
struct SplitTime {
  std::array<std::string, 2> paths;
  std::string expression;  // For --time.
  std::string text;        // What that gives.
  // For a clock without colons. A later row may show that it has more.
  std::size_t clock_digits = 0;
};

std::optional<SplitTime> find_split_time(std::string_view object, const calendar::EventTimeReader& reader);

}  // namespace ep::source
