#include "sql/calendar/timestamp_text.hpp"

#include <fmt/format.h>

#include "core/base/error.hpp"
#include "sql/calendar/scanner.hpp"

namespace ep::calendar {

EventTime Timestamp::instant(Zone home, Zone::Overlap overlap) const {
  if (!zone) return home.to_instant(local, overlap);
  if (const std::optional<Zone> meant = zone->resolve(local, home)) return meant->to_instant(local, overlap);
  throw RecordError{fmt::format("the zone {} has several meanings; give the one that is meant with --zone",
                                zone->abbreviation)};
}

std::optional<LocalTime> checked_local_time(DateTime fields) {
  Duration carried{0};
  if (fields.second == 60 && fields.minute == 59) {
    fields.second = 59;
    carried = std::chrono::seconds{1};
  } else if (fields.hour == 24 && fields.minute == 0 && fields.second == 0 && fields.nanosecond == 0) {
    fields.hour = 23;
    carried = std::chrono::hours{1};
  }
  if (!is_valid(fields)) return std::nullopt;
  const LocalTime time = to_local_time(fields) + carried;
  return is_in_range(time) ? std::optional{time} : std::nullopt;
}

std::optional<Timestamp> parse_timestamp(std::string_view text) {
  Scanner in{trim(text)};
  DateTime fields;
  Date& date = fields.date;
  if (!in.number(date.year, 4, 4) || !in.accept('-') || !in.number(date.month, 1, 2) || !in.accept('-') ||
      !in.number(date.day, 1, 2)) {
    return std::nullopt;
  }
  const bool has_time = !in.at_end();
  if (has_time && !(in.accept_any("Tt ") && in.clock(fields))) return std::nullopt;

  in.skip_blanks();
  std::optional<WrittenZone> zone = in.at_end() ? std::nullopt : in.zone();
  if (in.accept('[')) {
    // An offset before the region is more exact than the region.
    const std::optional<WrittenZone> region = in.zone();
    if (!region || !in.accept(']')) return std::nullopt;
    if (!zone || !zone->abbreviation.empty()) zone = region;
  }
  const std::optional<LocalTime> local = checked_local_time(fields);
  if (!local || !in.at_end()) return std::nullopt;
  return Timestamp{*local, zone, has_time};
}

std::optional<Date> parse_partial_date(std::string_view text) {
  Scanner in{text};
  Date date;
  bool fits = in.number(date.year, 1, 4);
  for (int* field : {&date.month, &date.day}) {
    if (fits && in.accept('-')) fits = in.number(*field, 1, 2);
  }
  if (!fits || !(in.at_end() || in.accept(' ')) || !is_valid(date)) return std::nullopt;
  return date;
}

std::optional<Duration> parse_time_of_day(std::string_view text) {
  Scanner in{trim(text)};
  DateTime fields;
  if (!in.clock(fields) || !in.at_end() || !is_valid(fields)) return std::nullopt;
  return to_local_time(fields).time_since_epoch();
}

}  // namespace ep::calendar
