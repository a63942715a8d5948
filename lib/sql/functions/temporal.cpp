// Functions that take dates and times apart, round them and count between them, by a unit such as HOUR.
#include <fmt/format.h>

#include "core/base/error.hpp"
#include "sql/compiler/evaluator.hpp"
#include "sql/compiler/time_units.hpp"
#include "sql/functions/families.hpp"
#include "sql/value/arithmetic.hpp"
#include "sql/value/compare.hpp"
#include "sql/value/convert.hpp"

namespace ep::functions {
namespace {

using calendar::Date;
using calendar::floor_mod;
using calendar::kNanosPerSecond;
using calendar::LocalTime;
using sql::TimeField;
using sql::TimeUnit;

// The parser has checked the name.
TimeUnit unit_named(std::string_view name) { return *sql::find_unit(name); }

TimeUnit length_named(std::string_view name) {
  const TimeUnit unit = unit_named(name);
  if (unit.length() == 0) throw RecordError{fmt::format("{} is not a length of time", name)};
  return unit;
}

[[noreturn]] void refuse(const TimeUnit& unit, Type type) {
  throw RecordError{fmt::format("{} does not apply to {}", unit.name, describe(type))};
}

// Refuses an interval, and a TIME unless the unit is a part of the day.
LocalTime wall_clock(Value time, const TimeUnit& unit, calendar::Zone zone) {
  if (is_interval(time.type()) || (time.type() == Type::kTime && unit.cycle == 0)) refuse(unit, time.type());
  return local_time_in(time, zone);
}

std::int64_t date_field(std::int64_t day, TimeField field) {
  const Date date = calendar::date_of(day);
  switch (field) {
    case TimeField::kMillennium: return (date.year + 999) / 1000;
    case TimeField::kCentury: return (date.year + 99) / 100;
    case TimeField::kDecade: return date.year / 10;
    case TimeField::kYear: return date.year;
    case TimeField::kQuarter: return (date.month + 2) / 3;
    case TimeField::kMonth: return date.month;
    case TimeField::kWeek: return calendar::week_of(day, calendar::kIsoWeeks).number;
    case TimeField::kIsoYear: return calendar::week_of(day, calendar::kIsoWeeks).year;
    case TimeField::kDayOfYear: return calendar::day_of_year(day);
    case TimeField::kDayOfWeek: return (calendar::iso_weekday(day) % 7) + 1;
    case TimeField::kIsoDayOfWeek: return calendar::iso_weekday(day);
    default: return date.day;
  }
}

Int128 interval_field(Value interval, const TimeUnit& unit) {
  if (interval.type() == Type::kMonthInterval) {
    const std::int64_t months = interval.as_integer();
    if (unit.field == TimeField::kMonth) return months % 12;
    if (unit.field == TimeField::kQuarter) return (((months % 12) - 1) / 3) + 1;
    if (unit.months > 0) return months / unit.months;
  } else if (unit.nanos > 0) {
    const Int128 count = interval.duration().count() / unit.nanos;
    return unit.cycle > 0 ? count % unit.cycle : count;
  }
  refuse(unit, interval.type());
}

Int128 field_of(Value time, const TimeUnit& unit, calendar::Zone zone) {
  if (unit.field == TimeField::kEpoch && time.type() != Type::kMonthInterval) {
    return time.duration().count() / kNanosPerSecond;
  }
  if (is_interval(time.type())) return interval_field(time, unit);
  const LocalTime local = wall_clock(time, unit, zone);
  if (unit.cycle == 0) return date_field(calendar::day_number(local), unit.field);
  return static_cast<std::int64_t>(calendar::time_of_day(local).count()) / unit.nanos % unit.cycle;
}

Value extract(Value time, const TimeUnit& unit, calendar::Zone zone) {
  return Value::bigint(static_cast<std::int64_t>(field_of(time, unit, zone)));
}

// Centuries and millennia begin with their year 1, and weeks on a Sunday.
LocalTime round_down(LocalTime time, const TimeUnit& unit) {
  if (unit.field == TimeField::kWeek) {
    return calendar::midnight(calendar::week_start(calendar::day_number(time), calendar::kAmericanWeeks));
  }
  if (unit.months == 0) return time - Duration{floor_mod(time.time_since_epoch().count(), unit.nanos)};
  const Date date = calendar::date_of(calendar::day_number(time));
  const int origin = unit.field == TimeField::kCentury || unit.field == TimeField::kMillennium ? 12 : 0;
  int month = (date.year * 12) + date.month - 1;
  month -= floor_mod(month - origin, unit.months);
  return calendar::midnight(calendar::day_number(Date{month / 12, (month % 12) + 1, 1}));
}

// When Flink leaves a time where FLOOR puts it. For a unit longer than a day, it looks at the date alone.
bool is_own_ceiling(LocalTime time, LocalTime floor, Type type, const TimeUnit& unit) {
  const bool on_first_day = calendar::day_number(time) == calendar::day_number(floor);
  switch (unit.field) {
    case TimeField::kMillennium:
    case TimeField::kCentury:
    case TimeField::kDecade: return false;
    case TimeField::kQuarter: return on_first_day && calendar::to_fields(floor).date.month == 1;
    case TimeField::kYear:
    case TimeField::kMonth:
    case TimeField::kWeek: return on_first_day;
    case TimeField::kDay: return time == floor && type != Type::kDate;
    default: return time == floor;
  }
}

enum class Direction { kDown, kUp };

template <Direction Towards>
Value round_to(Arguments args) {
  const Value time = args[0];
  const TimeUnit& unit = args.prepared<TimeUnit>(1);
  const LocalTime local = wall_clock(time, unit, args.zone());
  LocalTime rounded = round_down(local, unit);
  if (Towards == Direction::kUp && !is_own_ceiling(local, rounded, time.type(), unit)) {
    rounded = unit.months > 0 ? calendar::add_months(rounded, unit.months) : rounded + Duration{unit.nanos};
  }
  switch (time.type()) {
    case Type::kDate: return Value::date(calendar::day_number(rounded));
    case Type::kTime: return Value::time(rounded.time_since_epoch(), time.precision());
    case Type::kTimestamp: return Value::timestamp(rounded, time.precision());
    default:
      // Within a day the offset is kept, so that an hour which the clocks show twice stays two hours.
      return Value::timestamp_ltz(
          unit.cycle > 0 ? time.instant() + (rounded - local) : args.zone().to_instant(rounded),
          time.precision());
  }
}

Value timestamp_add(Arguments args) {
  const TimeUnit& unit = args.prepared<TimeUnit>(0);
  const Int128 count = args.integer(1);
  Value time = args[2];
  const LocalTime local = wall_clock(time, unit, args.zone());
  if (time.type() == Type::kDate && unit.cycle > 0) time = Value::timestamp(local, kDefaultTimestampDigits);
  const Value interval = Value::interval(count * unit.length(), unit.interval_type());
  return calculate(Operation::kAdd, time, interval, args.zone(), args.arena());
}

std::int64_t whole_months(LocalTime from, LocalTime to) {
  if (to < from) return -whole_months(to, from);
  const Date first = calendar::to_fields(from).date;
  const Date last = calendar::to_fields(to).date;
  const int months = ((last.year - first.year) * 12) + last.month - first.month;
  return calendar::add_months(from, months) > to ? months - 1 : months;
}

Type difference_type(const TimeUnit& unit) {
  return unit.months > 0 || unit.nanos >= kNanosPerSecond ? Type::kInt : Type::kBigint;
}

Value timestamp_diff(Arguments args) {
  const TimeUnit& unit = args.prepared<TimeUnit>(0);
  const LocalTime from = wall_clock(args[1], unit, args.zone());
  const LocalTime to = wall_clock(args[2], unit, args.zone());
  if (unit.months > 0) return Value::integer(whole_months(from, to) / unit.months);

  const bool has_instant = args[1].type() == Type::kTimestampLtz || args[2].type() == Type::kTimestampLtz;
  const Duration elapsed =
      has_instant ? instant_in(args[2], args.zone()) - instant_in(args[1], args.zone()) : to - from;
  return checked_integer(elapsed.count() / unit.nanos, difference_type(unit));
}

std::unique_ptr<sql::Evaluator> set_difference_type(sql::Call& call) {
  call.type = difference_type(unit_named(call.operands.front().constant->text()));
  return nullptr;
}

Value overlaps(Arguments args) {
  const auto is_before = [&](Value a, Value b) { return compare(a, b, args.zone(), args.arena()) < 0; };
  const auto period = [&](Value start, Value end) {
    if (is_interval(end.type())) end = calculate(Operation::kAdd, start, end, args.zone(), args.arena());
    return is_before(end, start) ? std::pair{end, start} : std::pair{start, end};
  };
  const auto [start, end] = period(args[0], args[1]);
  const auto [other_start, other_end] = period(args[2], args[3]);
  return Value::boolean(!is_before(end, other_start) && !is_before(other_end, start));
}

constexpr sql::Parameter kTime{"time", Type::kTemporal};
constexpr sql::Parameter kLength{"unit", Type::kString, kRequired, prepare<length_named>};

template <TimeField Wanted>
void add_field(Registry& registry, std::string_view name, std::string_view summary, sql::Example example) {
  static constexpr TimeUnit kUnit = sql::kTimeUnits[static_cast<std::size_t>(Wanted)];
  static_assert(kUnit.field == Wanted);
  registry.add({
      .name = name,
      .parameters = {kTime},
      .returns = Type::kBigint,
      .summary = summary,
      .examples = {example},
      .body = [](Arguments args) { return extract(args[0], kUnit, args.zone()); },
  });
}

void add_fields(Registry& registry) {
  registry.add({
      .name = "EXTRACT",
      .syntax = "EXTRACT(unit FROM time)",
      .parameters = {{"unit", Type::kString, kRequired, prepare<unit_named>}, kTime},
      .returns = Type::kBigint,
      .summary =
          "A field of a date, a time or an interval: MILLENNIUM, CENTURY, DECADE, YEAR, ISOYEAR, QUARTER, "
          "MONTH, WEEK, DAY, DOY, DOW (1 is Sunday), ISODOW (1 is Monday), HOUR, MINUTE, SECOND, EPOCH, "
          "or the second's fraction in MILLISECOND, MICROSECOND or NANOSECOND.",
      .examples = {{"EXTRACT(DOY FROM DATE '2024-02-29')", "60"},
                   {"EXTRACT(HOUR FROM '2024-02-20T19:11:41Z')", "19"}},
      .body = [](Arguments args) { return extract(args[1], args.prepared<TimeUnit>(0), args.zone()); },
  });
  add_field<TimeField::kYear>(registry, "YEAR", "The year.", {"YEAR(DATE '2024-02-20')", "2024"});
  add_field<TimeField::kQuarter>(registry, "QUARTER", "The quarter, 1 to 4.",
                                 {"QUARTER(DATE '2024-07-04')", "3"});
  add_field<TimeField::kMonth>(registry, "MONTH", "The month, 1 to 12.", {"MONTH(DATE '2024-02-20')", "2"});
  add_field<TimeField::kWeek>(registry, "WEEK", "The ISO week, 1 to 53.", {"WEEK(DATE '2021-01-03')", "53"});
  add_field<TimeField::kDayOfYear>(registry, "DAYOFYEAR", "The day of the year, 1 to 366.",
                                   {"DAYOFYEAR(DATE '2024-02-20')", "51"});
  add_field<TimeField::kDay>(registry, "DAYOFMONTH", "The day of the month, 1 to 31.",
                             {"DAYOFMONTH(DATE '2024-02-20')", "20"});
  add_field<TimeField::kDayOfWeek>(registry, "DAYOFWEEK", "1 for Sunday to 7 for Saturday.",
                                   {"DAYOFWEEK(DATE '2024-02-20')", "3"});
  add_field<TimeField::kHour>(registry, "HOUR", "The hour, 0 to 23.", {"HOUR(TIME '19:11:41')", "19"});
  add_field<TimeField::kMinute>(registry, "MINUTE", "The minute, 0 to 59.",
                                {"MINUTE(TIME '19:11:41')", "11"});
  add_field<TimeField::kSecond>(registry, "SECOND", "The second, 0 to 59.",
                                {"SECOND(TIME '19:11:41')", "41"});
}

void add_calculations(Registry& registry) {
  registry.add({
      .name = "FLOOR TO",
      .syntax = "FLOOR(time TO unit)",
      .parameters = {kTime, kLength},
      .returns = Type::kTemporal,
      .summary = "Rounds down to the start of a unit. A week starts on Sunday.",
      .examples = {{"FLOOR(TIMESTAMP '2024-02-20 19:11:41' TO HOUR)", R"("2024-02-20T19:00:00")"}},
      .body = round_to<Direction::kDown>,
  });
  registry.add({
      .name = "CEIL TO",
      .syntax = "CEIL(time TO unit)",
      .parameters = {kTime, kLength},
      .returns = Type::kTemporal,
      .summary = "Rounds up to the start of a unit. It follows Flink in these cases too. For a week or more, "
                 "the time of day is dropped first. "
                 "These move on although they are a start: a DATE to the next DAY, a QUARTER "
                 "other than the first, and any DECADE, CENTURY or MILLENNIUM.",
      .examples = {{"CEIL(DATE '2024-02-20' TO MONTH)", R"("2024-03-01")"},
                   {"CEIL(DATE '2024-04-01' TO QUARTER)", R"("2024-07-01")"}},
      .body = round_to<Direction::kUp>,
  });
  registry.add({
      .name = "TIMESTAMPADD",
      .parameters = {kLength, {"count", Type::kInt}, kTime},
      .returns = Type::kTemporal,
      .summary = "Adds count units. A day that the new month lacks becomes its last.",
      .examples = {{"TIMESTAMPADD(MONTH, 1, DATE '2024-01-31')", R"("2024-02-29")"}},
      .body = timestamp_add,
  });
  registry.add({
      .name = "TIMESTAMPDIFF",
      .parameters = {kLength, {"from", Type::kTemporal}, {"to", Type::kTemporal}},
      .returns = Type::kNumber,
      .summary =
          "The number of whole units from one time to another: an INT, or a BIGINT for units below a second.",
      .examples = {{"TIMESTAMPDIFF(MINUTE, '2024-02-20T09:00:00Z', '2024-02-20T10:30:59Z')", "90"}},
      .body = timestamp_diff,
      .specialize = set_difference_type,
  });
  registry.add({
      .name = "OVERLAPS",
      .syntax = "(start, end) OVERLAPS (start, end)",
      .parameters = {{"start", Type::kTemporal},
                     {"end", Type::kTemporal},
                     {"start", Type::kTemporal},
                     {"end", Type::kTemporal}},
      .returns = Type::kBoolean,
      .summary = "Whether two periods share a moment, their ends included. An end may be an interval.",
      .examples = {{"(TIME '02:55:00', INTERVAL '1' HOUR) OVERLAPS (TIME '03:30:00', TIME '05:00:00')",
                    "true"}},
      .body = overlaps,
  });
}

}  // namespace

void add_temporal(Registry& registry) {
  add_fields(registry);
  add_calculations(registry);
  add_temporal_conversion(registry);
  add_clock(registry);
}

}  // namespace ep::functions
