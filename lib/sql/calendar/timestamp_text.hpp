// Dates and times in the spellings that need no pattern.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "core/time/civil.hpp"
#include "sql/calendar/written_zone.hpp"

namespace ep::calendar {

// Which comes first in a date such as 03/04/2026. kMixed describes an input that has shown both orders.
enum class DateOrder { kUnknown, kDayFirst, kMonthFirst, kMixed };

// What a text said: a wall-clock time, and the zone if it named one. It dies with the text.
struct Timestamp {
  LocalTime local;
  std::optional<WrittenZone> zone;
  bool has_time = true;                   // False for a date alone, which stands for its midnight.
  DateOrder order = DateOrder::kUnknown;  // Known if the text could be read in one order only.

  // `home` is the zone of a text that names none, and tells what an abbreviation means. Throws RecordError if
  // it does not.
  EventTime instant(Zone home, Zone::Overlap overlap = Zone::Overlap::kEarlier) const;
  // What the clocks of `home` showed. Throws as instant() does.
  LocalTime local_in(Zone home) const { return zone ? home.to_local(instant(home)) : local; }
};

// Gives nothing for fields that are out of range, except that 24:00:00 and a leap second carry over.
std::optional<LocalTime> checked_local_time(DateTime fields);

// ISO 8601 and SQL: "2024-02-20", then optionally "T" or a space and "19:11", ":41", ".123456789", and a zone
// ("Z", "+05", "+0530", "+05:30", " UTC", " Europe/Paris", "+01:00[Europe/Paris]"). Fields after the year may
// have one digit, and space around the text is ignored. Nothing for other text, or a date that never was.
std::optional<Timestamp> parse_timestamp(std::string_view text);

// "2024", "2024-02" or "2024-02-20", and anything after a space: what Flink takes for a DATE.
std::optional<Date> parse_partial_date(std::string_view text);

// "19:11", "19:11:41" or "19:11:41.123456789", as the time since midnight.
std::optional<Duration> parse_time_of_day(std::string_view text);

}  // namespace ep::calendar
