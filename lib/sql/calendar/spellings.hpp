// Reads a time without being told its format, provided that it can mean only one thing.
#pragma once

#include <optional>
#include <string_view>
#include <variant>

#include "sql/calendar/timestamp_text.hpp"

namespace ep::calendar {

enum class Unreadable { kUnknownSpelling, kAmbiguous, kNoYear, kNoSuchTime, kUnknownZone, kOutOfRange };

// Knows ISO 8601, SQL, RFC 2822, HTTP, the common log format, syslog, and what Java, Go, JavaScript and
// date(1) print. `year` completes a text that has none. An abbreviation that `home` uses then means `home`.
std::variant<Timestamp, Unreadable> read_spelling(std::string_view text, std::optional<int> year, Zone home);

}  // namespace ep::calendar
