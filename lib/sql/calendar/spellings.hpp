// Reads a time without being told its format, provided that it can mean only one thing.
#pragma once

#include <optional>
#include <string_view>
#include <variant>

#include "sql/calendar/timestamp_text.hpp"

namespace ep::calendar {

enum class Unreadable {
  kUnknownSpelling,
  kAmbiguousOrder,  // 03/04/2026
  kAmbiguousYear,   // 03/04/26
  kAmbiguousUnit,   // 17 or 18 digits
  kNoYear,
  kUnsetClock,  // Jan  1 in a log of August
  kNoSuchTime,
  kUnknownZone,
  kOutOfRange,
};

// Knows ISO 8601, SQL, RFC 2822, HTTP, the common log format, syslog, .NET's /Date()/, and what Java, Go,
// JavaScript and date(1) print. `year` completes a text that has none, and `order` settles 03/04/2026.
std::variant<Timestamp, Unreadable> read_spelling(std::string_view text, std::optional<int> year,
                                                  DateOrder order);

// Whether `text` begins with digits such as 20260101 or 20260302100007, which are meant as a date of the
// years 1900 to 2099 rather than as an epoch number.
bool has_digits_of_date(std::string_view text);

// The time so long after 1970-01-01T00:00Z.
std::variant<Timestamp, Unreadable> since_epoch(Duration duration);

}  // namespace ep::calendar
