#include "sql/calendar/event_time_reader.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "sql/calendar/epoch_number.hpp"
#include "sql/calendar/spellings.hpp"

namespace ep::calendar {
namespace {

// How far back a time without a year may step, in days, before it is taken for one of the next year; and how
// late one from December may come after the first of January.
constexpr int kRolloverDays = 183;
constexpr int kStragglerDays = 7;

std::optional<int> unit_digits_of(std::string_view format) {
  const std::string name = to_lower(format);
  if (name == "seconds") return 9;
  if (name == "millis" || name == "milliseconds") return 6;
  if (name == "micros" || name == "microseconds") return 3;
  if (name == "nanos" || name == "nanoseconds") return 0;
  return std::nullopt;
}

bool lacks_year(const TimePattern& pattern) { return !pattern.uses("yuY"); }

// Refuses, besides what Java does, the patterns that would quietly give wrong times.
TimePattern compile_format(const TimeSettings& settings) {
  try {
    if (settings.format.find('%') != std::string::npos) {
      throw RecordError{"strftime formats are not understood"};
    }
    TimePattern pattern{settings.format, TimePattern::Dialect::kEventTime};
    if (!pattern.uses("yuYMLdDHkKhmsAN")) throw RecordError{"the pattern has no date and no time of day"};
    if (pattern.uses("Y") && !pattern.uses("w")) throw RecordError{"Y is the year of a week; write yyyy"};
    if (pattern.uses("D") && pattern.uses("ML")) throw RecordError{"D is the day of the year; write dd"};
    if (pattern.uses("hK") && !pattern.uses("a")) {
      throw RecordError{"h needs an `a` for AM or PM; else write HH"};
    }
    if (lacks_year(pattern) && pattern.uses("MLdD") && !settings.year) {
      throw RecordError{"the pattern has no year, so --year is needed"};
    }
    return pattern;
  } catch (const RecordError& error) {
    throw UsageError{
        fmt::format("--time-format: {}\n  it takes seconds, millis, micros, nanos or a Java pattern such as "
                    "\"dd/MM/yyyy HH:mm:ss\"",
                    error.what())};
  }
}

std::string explain(Unreadable problem, const std::optional<TimePattern>& pattern, bool wants_number) {
  if (problem == Unreadable::kOutOfRange) return "is outside the years 0001 to 9999";
  if (pattern) return fmt::format("is not a time in the format \"{}\"", excerpt(pattern->text()));
  if (wants_number) return "is not a number, which --time-format says it is";
  switch (problem) {
    case Unreadable::kAmbiguous:
      return "can be read in more than one way; give --time-format, such as dd/MM/yyyy or MM/dd/yyyy";
    case Unreadable::kNoYear: return "has no year; give --year";
    case Unreadable::kNoSuchTime: return "names a date or a time of day that does not exist";
    case Unreadable::kUnknownZone:
      return "has an unknown or ambiguous zone; give the one that is meant with --zone";
    default: return "is not a time in any known spelling; give --time-format";
  }
}

}  // namespace

struct EventTimeReader::Reading {
  std::variant<EventTime, Unreadable> result;
  std::optional<std::int64_t> day_without_year;

  bool failed_with(Unreadable problem) const {
    const auto* found = std::get_if<Unreadable>(&result);
    return found != nullptr && *found == problem;
  }
};

EventTimeReader::EventTimeReader(const TimeSettings& settings)
    : unit_digits_(unit_digits_of(settings.format)), zone_(settings.zone), year_(settings.year) {
  if (year_ && (*year_ < kFirstYear || *year_ > kLastYear)) {
    throw UsageError{fmt::format("--year: {} is not between 1 and 9999", *year_)};
  }
  if (!unit_digits_ && !settings.format.empty()) pattern_ = compile_format(settings);
}

EventTime EventTimeReader::read_unusual(std::string_view text) {
  const Reading reading = interpret(text);
  if (const auto* problem = std::get_if<Unreadable>(&reading.result)) {
    throw RecordError{
        fmt::format("\"{}\" {}", excerpt(text), explain(*problem, pattern_, unit_digits_.has_value()))};
  }
  if (reading.day_without_year) latest_day_ = std::max(latest_day_, reading.day_without_year);
  return std::get<EventTime>(reading.result);
}

bool EventTimeReader::can_read(std::string_view text) const {
  return std::holds_alternative<EventTime>(interpret(text).result);
}

bool EventTimeReader::looks_like_timestamp(std::string_view text) const {
  if (pattern_) return can_read(text);
  const auto result = read_spelling(text, std::nullopt, zone_);
  const auto* problem = std::get_if<Unreadable>(&result);
  return problem == nullptr ||
         (*problem != Unreadable::kUnknownSpelling && *problem != Unreadable::kNoSuchTime);
}

EventTimeReader::Reading EventTimeReader::interpret(std::string_view text) const {
  if (!pattern_) {
    const Reading number{read_epoch_number(text, unit_digits_)};
    if (unit_digits_ || !number.failed_with(Unreadable::kUnknownSpelling)) return number;
  }
  const Reading reading = interpret_text(text, std::nullopt);
  return year_ && reading.failed_with(Unreadable::kNoYear) ? complete_year(text) : reading;
}

EventTimeReader::Reading EventTimeReader::interpret_text(std::string_view text,
                                                         std::optional<int> year) const {
  std::variant<Timestamp, Unreadable> result = Unreadable::kUnknownSpelling;
  if (!pattern_) {
    result = read_spelling(text, year, zone_);
  } else if (year_ && !year && lacks_year(*pattern_)) {
    result = Unreadable::kNoYear;
  } else if (const std::optional<Timestamp> parsed =
                 pattern_->parse(trim(text), year.value_or(Date{}.year))) {
    result = *parsed;
  }
  if (const auto* problem = std::get_if<Unreadable>(&result)) return {*problem};

  const Timestamp& timestamp = std::get<Timestamp>(result);
  const EventTime time = timestamp.instant(zone_);
  if (!is_in_range(time)) return {Unreadable::kOutOfRange};
  return {time, year ? std::optional{day_number(timestamp.local)} : std::nullopt};
}

// Which year is right depends on the date, and whether the date exists depends on the year. So try each.
EventTimeReader::Reading EventTimeReader::complete_year(std::string_view text) const {
  const int current = latest_day_ ? date_of(*latest_day_).year : *year_;
  for (const int year : {current, current + 1, current - 1}) {
    const Reading reading = interpret_text(text, year);
    if (reading.failed_with(Unreadable::kUnknownZone)) return reading;
    if (reading.day_without_year && year_for(date_of(*reading.day_without_year)) == year) return reading;
  }
  return {Unreadable::kNoSuchTime};
}

int EventTimeReader::year_for(Date date) const {
  if (!latest_day_) return *year_;
  const int year = date_of(*latest_day_).year;
  const auto days_back = [&](int in_year) {
    return *latest_day_ - day_number(Date{in_year, date.month, date.day});
  };
  if (days_back(year) > kRolloverDays) return year + 1;
  return days_back(year - 1) <= kStragglerDays ? year - 1 : year;
}

void EventTimeReader::save(StateWriter& out) const {
  out.optional_time(latest_day_ ? std::optional{midnight(*latest_day_)} : std::nullopt);
}

void EventTimeReader::restore(StateReader& in) {
  const std::optional<LocalTime> latest = in.optional_time<LocalTime>();
  if (latest && !is_in_range(*latest)) StateReader::fail();
  latest_day_ = latest ? std::optional{day_number(*latest)} : std::nullopt;
}

}  // namespace ep::calendar
