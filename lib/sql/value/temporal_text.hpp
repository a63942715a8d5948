// JSON has no types for times and intervals, so events hold them as strings. Their order is not that of text:
// "PT9S" is shorter than "PT7H", and "12:00:00Z" is earlier than "12:00:00.5Z".
#pragma once

#include <optional>
#include <string_view>

#include "core/base/buffer.hpp"
#include "sql/calendar/zone.hpp"
#include "sql/value/value.hpp"

namespace ep {

// Reads a string that is an ISO 8601 duration, such as "PT9M33S", "-P2W" or "P1Y6M". Any other value is
// returned unchanged, as is "P1M3D", since no interval has both months and days.
Value read_as_interval(Value value);

// Two timestamps of one layout and one offset sort as text, which is far quicker than reading them.
bool are_written_alike(std::string_view a, std::string_view b, calendar::Zone zone);

// A timestamp and another or a date, or two durations, are compared as such if either is
// loose. All else is compared as text. `zone` is that of a timestamp that names none.
int compare_strings(Value a, Value b, calendar::Zone zone);

// For a loose string that is such a timestamp, date or duration: bytes that sort as compare_strings() orders
// those. The result points into `scratch`.
std::optional<std::string_view> temporal_key(Value string, calendar::Zone zone, Buffer& scratch);

// Whether it is a string that has such a key.
bool spells_time(Value value, calendar::Zone zone);

// A total order, for ranking. That of `<` is not transitive where times mix with other text.
inline std::string_view ranking_key(Value string, calendar::Zone zone, Buffer& scratch) {
  return temporal_key(string, zone, scratch).value_or(string.text());
}

}  // namespace ep
