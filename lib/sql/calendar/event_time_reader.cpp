#include "sql/calendar/event_time_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "sql/calendar/date_patterns.hpp"
#include "sql/calendar/spellings.hpp"
#include "sql/calendar/structured_time.hpp"

namespace ep::calendar {
namespace {

// How far back a time without a year may step, in days, before it is taken for one of the next year; and how
// late one from December may come after the first of January.
constexpr int kRolloverDays = 183;
constexpr int kStragglerDays = 31;

// A machine that boots without a clock starts in 1970, and logs one of these days whatever its zone.
bool is_day_of_epoch(Date date) {
  return (date.month == 1 && date.day == 1) || (date.month == 12 && date.day == 31);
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
    if (const auto slip = pattern.find_slip(TimePattern::Use::kRead)) throw RecordError{std::string{*slip}};
    if (lacks_year(pattern) && pattern.uses("MLdD") && !settings.year) {
      throw RecordError{"the pattern has no year, so --year is needed"};
    }
    return pattern;
  } catch (const RecordError& error) {
    throw UsageError{fmt::format(
        "--time-format: {}\n  it takes seconds, millis, micros, nanos, webkit, filetime, ticks or a "
        "Java pattern such as \"dd/MM/yyyy HH:mm:ss\"",
        error.what())};
  }
}

// The dates before the year 5000 that each unit makes of a number of 17 or 18 digits.
std::string list_readings(std::string_view number) {
  constexpr EventTime kYear5000{std::chrono::seconds{95'617'584'000}};
  std::vector<std::string> readings;
  for (const std::string_view unit : {"webkit", "filetime", "ticks", "micros", "nanos"}) {
    const std::variant<EventTime, Unreadable> reading = read_epoch_number(number, EpochUnit::find(unit));
    if (const auto* time = std::get_if<EventTime>(&reading); time != nullptr && *time < kYear5000) {
      readings.push_back(fmt::format("--time-format {} gives {}", unit, format_rfc3339(*time)));
    }
  }
  return fmt::format("{}", fmt::join(readings, ", "));
}

}  // namespace

struct EventTimeReader::Reading {
  std::variant<EventTime, Unreadable> result;
  std::optional<std::int64_t> day_without_year;
  DateOrder order = DateOrder::kUnknown;
  bool is_in_repeated_hour = false;

  bool failed_with(Unreadable problem) const {
    const auto* found = std::get_if<Unreadable>(&result);
    return found != nullptr && *found == problem;
  }
};

EventTimeReader::EventTimeReader(const TimeSettings& settings)
    : unit_(EpochUnit::find(settings.format)), zone_(settings.zone), year_(settings.year) {
  if (year_ && (*year_ < kFirstYear || *year_ > kLastYear)) {
    throw UsageError{fmt::format("--year: {} is not between 1 and 9999", *year_)};
  }
  if (!unit_ && !settings.format.empty()) pattern_ = compile_format(settings);
  has_fast_path_ = !has_format() && zone_.is_fixed();
}

EventTime EventTimeReader::read_unusual(std::string_view text) {
  const Reading reading = interpret(text);
  if (const auto* problem = std::get_if<Unreadable>(&reading.result)) {
    throw RecordError{fmt::format("\"{}\" {}", excerpt(text), explain(*problem, text))};
  }
  dependence_ = reading.is_in_repeated_hour ? Dependence::kInTurn : Dependence::kNone;
  if (reading.day_without_year) dependence_ = std::max(dependence_, note_day(*reading.day_without_year));
  if (reading.is_in_repeated_hour) note_repeated(std::get<EventTime>(reading.result));
  const DateOrder order_before = order_;
  note_order(reading.order);
  if (order_ != order_before) dependence_ = Dependence::kNewContext;
  set_previous(std::get<EventTime>(reading.result));
  return std::get<EventTime>(reading.result);
}

// A date in the month of the latest day is of that day's year, whichever day of the month that is.
EventTimeReader::Dependence EventTimeReader::note_day(std::int64_t day) {
  const std::optional<std::int64_t> before = latest_day_;
  latest_day_ = std::max(day, before.value_or(day));
  const auto first_of_month = [](std::int64_t number) { return number - date_of(number).day; };
  const bool is_in_same_month = before && first_of_month(*before) == first_of_month(day);
  if (latest_day_ != before) {
    earlier_day_.reset();
    return is_in_same_month ? Dependence::kInTurn : Dependence::kNewContext;
  }
  if (is_in_same_month) return Dependence::kNone;
  earlier_day_ = day;
  return Dependence::kInTurn;
}

void EventTimeReader::note_repeated(EventTime time) {
  constexpr Duration kShortStep = std::chrono::minutes{20};
  constexpr Duration kUsualDisorder = std::chrono::minutes{2};
  if (previous_ && !zone_.is_repeated(*previous_))
    direction_ = time < *previous_ ? Direction::kBackwards : Direction::kForwards;
  const bool is_same_night =
      guess_ && previous_ && std::chrono::abs(time - guess_->time) < std::chrono::days{1};
  if (is_same_night) {
    if (zone_.offset_at(time) == zone_.offset_at(*previous_)) return;
    const Duration step = direction_ == Direction::kBackwards ? *previous_ - time : time - *previous_;
    guess_->is_confirmed |= std::chrono::abs(step) <= kShortStep;
    guess_->has_stepped_back |= direction_ != Direction::kUnknown && step < -kUsualDisorder;
  } else if (!guessed_time()) {
    guess_ = Guess{time};
  }
}

// Only its minute counts, since a caller may skip the other times of that minute.
void EventTimeReader::set_previous(EventTime time) {
  if (!zone_.is_fixed()) previous_ = std::chrono::floor<std::chrono::minutes>(time);
}

std::string EventTimeReader::explain(Unreadable problem, std::string_view text) const {
  if (problem == Unreadable::kOutOfRange) return "is outside the years 0001 to 9999";
  if (problem == Unreadable::kUnsetClock)
    return "is far from the times before it, as if its clock had not been set";
  if (problem == Unreadable::kUnknownZone) {
    return "has an unknown or ambiguous zone; give the one that is meant with --zone, such as Asia/Shanghai";
  }
  if (pattern_) return fmt::format("is not a time in the format \"{}\"", excerpt(pattern_->text()));
  if (unit_) return "is not a number, which --time-format says it is";
  switch (problem) {
    case Unreadable::kAmbiguousOrder:
    case Unreadable::kAmbiguousYear: {
      std::vector<std::string> patterns;
      for (const DatePattern& pattern : patterns_for_date(text)) patterns.push_back(pattern.text);
      return fmt::format("can be read in more than one way; give --time-format, such as '{}'",
                         fmt::join(patterns, "' or '"));
    }
    case Unreadable::kAmbiguousUnit: return "can be read in more than one way: " + list_readings(text);
    case Unreadable::kNoYear: return "has no year; give --year";
    case Unreadable::kNoSuchTime:
      return fmt::format(
          "names a date or a time of day that does not exist{}",
          parse_integer(text) ? "; for an epoch number, give its unit with --time-format" : "");
    default: return "is not a time in any known spelling; give --time-format";
  }
}

bool EventTimeReader::can_read(std::string_view text) const {
  return std::holds_alternative<EventTime>(interpret(text).result);
}

bool EventTimeReader::looks_like_timestamp(std::string_view text) const {
  // A duration has seconds and nanos too, and a list of numbers may happen to begin like a date.
  if (const auto structured = read_structured_time(text); std::holds_alternative<Timestamp>(structured)) {
    const auto& timestamp = std::get<Timestamp>(structured);
    const int year = to_fields(timestamp.local).date.year;
    return timestamp.has_time && year >= 1980 && year < 2100;
  }
  if (!pattern_ && std::ranges::all_of(trim(text), [](char c) { return is_digit(c) || c == '.'; }) &&
      std::ranges::count(text, '.') < 2) {
    return false;
  }
  const Reading reading = pattern_ ? interpret(text) : interpret_text(text, std::nullopt);
  return !reading.failed_with(Unreadable::kUnknownSpelling) && !reading.failed_with(Unreadable::kNoSuchTime);
}

bool EventTimeReader::needs_date_order(std::string_view text) const {
  return order_ == DateOrder::kUnknown && interpret(text).failed_with(Unreadable::kAmbiguousOrder);
}

bool EventTimeReader::has_ambiguous_year(std::string_view text) const {
  return interpret(text).failed_with(Unreadable::kAmbiguousYear);
}

bool EventTimeReader::learn_date_order(std::string_view text) {
  note_order(interpret(text).order);
  return order_ != DateOrder::kUnknown;
}

void EventTimeReader::note_order(DateOrder shown) {
  if (shown == DateOrder::kUnknown || shown == order_) return;
  order_ = order_ == DateOrder::kUnknown ? shown : DateOrder::kMixed;
}

EventTimeReader::Reading EventTimeReader::interpret(std::string_view text) const {
  if (text.ends_with('}') || text.ends_with(']')) {
    const Reading structured = locate(read_structured_time(text));
    if (!structured.failed_with(Unreadable::kUnknownSpelling)) return structured;
  }
  if (unit_) return {read_epoch_number(text, unit_)};
  if (!pattern_ && !has_digits_of_date(trim(text))) {
    const Reading number{read_epoch_number(text, std::nullopt)};
    if (!number.failed_with(Unreadable::kUnknownSpelling)) return number;
  }
  const Reading reading = interpret_text(text, std::nullopt);
  return year_ && reading.failed_with(Unreadable::kNoYear) ? complete_year(text) : reading;
}

EventTimeReader::Reading EventTimeReader::interpret_text(std::string_view text,
                                                         std::optional<int> year) const {
  std::variant<Timestamp, Unreadable> result = Unreadable::kUnknownSpelling;
  if (!pattern_) {
    result = read_spelling(text, year, order_);
  } else if (year_ && !year && lacks_year(*pattern_)) {
    result = Unreadable::kNoYear;
  } else if (const std::optional<Timestamp> parsed =
                 pattern_->parse(trim(text), year.value_or(Date{}.year))) {
    result = *parsed;
  }
  Reading reading = locate(result);
  if (year && std::holds_alternative<EventTime>(reading.result)) {
    reading.day_without_year = day_number(std::get<Timestamp>(result).local);
  }
  return reading;
}

// A step against the direction of the input counts thrice, since a gap of an hour is commoner than so much
// disorder.
bool EventTimeReader::is_nearer(EventTime time, EventTime other) const {
  const auto distance = [&](EventTime to) {
    const Duration step = direction_ == Direction::kBackwards ? *previous_ - to : to - *previous_;
    return step.count() < 0 && direction_ != Direction::kUnknown ? -3 * step : std::chrono::abs(step);
  };
  return previous_ && distance(time) <= distance(other);
}

// Turns a wall-clock time into an instant. In the hour that the clocks repeat it has two, and the one nearer
// to the previous time is taken.
EventTimeReader::Reading EventTimeReader::locate(const std::variant<Timestamp, Unreadable>& parsed) const {
  if (const auto* problem = std::get_if<Unreadable>(&parsed)) return {*problem};
  const auto& timestamp = std::get<Timestamp>(parsed);
  const std::optional<Zone> zone = timestamp.zone ? timestamp.zone->resolve(timestamp.local, zone_) : zone_;
  if (!zone) return {Unreadable::kUnknownZone};
  EventTime time = zone->to_instant(timestamp.local);
  const EventTime later = zone->to_instant(timestamp.local, Zone::Overlap::kLater);
  const bool is_repeated = later != time;
  if (is_repeated && is_nearer(later, time)) time = later;
  if (!is_in_range(time)) return {Unreadable::kOutOfRange};
  return {.result = time, .order = timestamp.order, .is_in_repeated_hour = is_repeated};
}

// Which year is right depends on the date, and whether the date exists depends on the year. So try each.
EventTimeReader::Reading EventTimeReader::complete_year(std::string_view text) const {
  const int current = latest_day_ ? date_of(*latest_day_).year : *year_;
  for (const int year : {current, current + 1, current - 1}) {
    const Reading reading = interpret_text(text, year);
    if (reading.failed_with(Unreadable::kUnknownZone)) return reading;
    if (!reading.day_without_year || year_for(date_of(*reading.day_without_year)) != year) continue;
    return is_of_unset_clock(*reading.day_without_year) ? Reading{Unreadable::kUnsetClock} : reading;
  }
  return {Unreadable::kNoSuchTime};
}

// One such line would take all that follow it into the next year.
bool EventTimeReader::is_of_unset_clock(std::int64_t day) const {
  return latest_day_ && day > *latest_day_ + kStragglerDays && is_day_of_epoch(date_of(day));
}

int EventTimeReader::year_for(Date date) const {
  if (!latest_day_) return *year_;
  const int year = date_of(*latest_day_).year;
  const auto days_back = [&](int in_year) {
    return *latest_day_ - day_number(Date{in_year, date.month, date.day});
  };
  // An input that runs from newest to oldest gets ever further from its latest day.
  if (earlier_day_ && date.month != date_of(*latest_day_).month) {
    for (const int in_year : {year, year - 1}) {
      const std::int64_t step_back = days_back(in_year) - (*latest_day_ - *earlier_day_);
      if (step_back >= -1 && step_back <= kStragglerDays) return in_year;
    }
  }
  if (days_back(year) > kRolloverDays) return year + 1;
  return days_back(year - 1) <= kStragglerDays ? year - 1 : year;
}

void EventTimeReader::rewind() {
  latest_day_.reset();
  earlier_day_.reset();
  previous_.reset();
  guess_.reset();
  direction_ = expected_first_ ? expected_first_->second : Direction::kUnknown;
  if (!expected_first_) return;
  if (year_) latest_day_ = day_number(zone_.to_local(expected_first_->first));
  set_previous(expected_first_->first);
}

void EventTimeReader::save(StateWriter& out) const {
  const auto write_day = [&](std::optional<std::int64_t> day) {
    out.optional_time(day ? std::optional{midnight(*day)} : std::nullopt);
  };
  write_day(latest_day_);
  out.optional_time(previous_);
  write_day(earlier_day_);
  out.number(static_cast<std::uint64_t>(order_));
  out.number(static_cast<std::uint64_t>(direction_));
}

void EventTimeReader::restore(StateReader& in) {
  const auto read_day = [&] {
    const std::optional<LocalTime> time = in.optional_time<LocalTime>();
    if (time && !is_in_range(*time)) StateReader::fail();
    return time ? std::optional{day_number(*time)} : std::nullopt;
  };
  latest_day_ = read_day();
  if (in.version() == 1) return;
  previous_ = in.optional_time();
  earlier_day_ = read_day();
  order_ = static_cast<DateOrder>(in.index(static_cast<std::size_t>(DateOrder::kMixed) + 1));
  direction_ = static_cast<Direction>(in.index(static_cast<std::size_t>(Direction::kBackwards) + 1));
}

}  // namespace ep::calendar
