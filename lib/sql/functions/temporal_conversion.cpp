// Functions between times, text and epoch numbers. Flink gives some of them to Java's DateTimeFormatter and
// others to its lenient SimpleDateFormat, and they differ accordingly.
#include <fmt/format.h>
#include <re2/re2.h>

#include <cmath>

#include "core/base/error.hpp"
#include "sql/calendar/time_pattern.hpp"
#include "sql/compiler/evaluator.hpp"
#include "sql/functions/families.hpp"
#include "sql/functions/time_support.hpp"
#include "sql/value/convert.hpp"

namespace ep::functions {
namespace {

using calendar::LocalTime;
using calendar::TimePattern;
using calendar::Timestamp;
using calendar::Zone;

constexpr std::string_view kOutOfRange = "the result is outside the years 0001 to 9999";

template <TimePattern::Dialect Dialect, TimePattern::Use Use>
TimePattern checked_pattern(std::string_view text) {
  TimePattern pattern{text, Dialect};
  if (const auto slip = pattern.find_slip(Use))
    throw RecordError{fmt::format("bad time format \"{}\": {}", excerpt(text), *slip)};
  return pattern;
}

using enum TimePattern::Dialect;
using enum TimePattern::Use;

const TimePattern& default_pattern() {
  static const TimePattern kPattern{"yyyy-MM-dd HH:mm:ss", kSimpleDateFormat};
  return kPattern;
}

// For DATE_FORMAT, whose dialect depends on the type of its other argument.
struct EitherPattern {
  static EitherPattern compile(std::string_view text) {
    EitherPattern either;
    try {
      either.simple = checked_pattern<kSimpleDateFormat, kWrite>(text);
    } catch (const RecordError&) {
      return {.modern = checked_pattern<kDateTimeFormatter, kWrite>(text)};
    }
    try {
      either.modern = checked_pattern<kDateTimeFormatter, kWrite>(text);
    } catch (const RecordError& error) {
      either.why_not_modern = error.what();
    }
    return either;
  }

  std::optional<TimePattern> simple;
  std::optional<TimePattern> modern;
  std::string why_not_modern;
};

Value formatted(Arguments args, const TimePattern& pattern, EventTime time, Zone zone) {
  if (!calendar::is_in_range(zone.to_local(time))) throw RecordError{std::string{kOutOfRange}};
  Buffer& out = args.scratch();
  pattern.format(out, time, zone);
  return args.keep(out.view());
}

// The default pattern ignores what follows the seconds, which must not be PM.
std::optional<Timestamp> read_by_default_pattern(std::string_view text) {
  static const RE2 kTwelveHours{
      R"((?i) (0?[1-9]|1[0-2]):\d\d?:\d\d?(?:[.,]\d+)?[\s\pZ]*([AP])\.?[\s\pZ]?M\b)"};
  std::optional<Timestamp> timestamp = default_pattern().parse(text);
  std::string hour;
  char half = 0;
  if (timestamp && text.find_first_of("Mm") != std::string_view::npos &&
      RE2::PartialMatch(text, kTwelveHours, &hour, &half)) {
    timestamp->local += std::chrono::hours{(to_lower(half) == 'p' ? 12 : 0) - (hour == "12" ? 12 : 0)};
  }
  return timestamp;
}

// Any ISO or SQL timestamp, or else whatever the default pattern makes of the text.
std::optional<Timestamp> read_leniently(std::string_view text) {
  const std::optional<Timestamp> timestamp = calendar::parse_timestamp(text);
  return timestamp ? timestamp : read_by_default_pattern(text);
}

// SimpleDateFormat takes the second of two times that look alike.
EventTime lenient_instant(const Timestamp& timestamp, Zone zone) {
  return timestamp.instant(zone, Zone::Overlap::kLater);
}

Value date_format(Arguments args) {
  const EitherPattern& pattern = args.prepared<EitherPattern>(1);
  if (args[0].type() == Type::kString && pattern.simple) {
    // Flink knows only this spelling. Any other is ours to treat as the timestamp that it is.
    const std::optional<Timestamp> exact = calendar::parse_timestamp(args.string(0));
    if (const auto read = exact && exact->zone ? std::nullopt : read_by_default_pattern(args.string(0))) {
      return formatted(args, *pattern.simple, read->instant(Zone{}), Zone{});
    }
  }
  const std::optional<Value> time = coerce(args[0], Type::kTemporal, args.zone(), args.arena());
  if (args[0].type() == Type::kString && !(time && has_date(time->type()))) return {};
  if (!time || !has_date(time->type())) throw RecordError{"expected a timestamp, a date or a string"};
  if (!pattern.modern) throw RecordError{pattern.why_not_modern};
  if (time->type() == Type::kTimestampLtz) {
    return formatted(args, *pattern.modern, time->instant(), args.zone());
  }
  if (pattern.modern->uses("VvzOXxZ")) {
    throw RecordError{"the format shows a time zone, but the value has none"};
  }
  return formatted(args, *pattern.modern, EventTime{time->duration()}, Zone{});
}

Value convert_tz(Arguments args) {
  const std::optional<Timestamp> timestamp = read_leniently(args.string(0));
  if (!timestamp) return {};
  return formatted(args, default_pattern(), lenient_instant(*timestamp, args.prepared<Zone>(1)),
                   args.prepared<Zone>(2));
}

// So many units, each `nanos` long, after the epoch. Nothing outside the years 0001 to 9999.
std::optional<EventTime> epoch_time(Value count, std::int64_t nanos) {
  constexpr double kBeyondRange = 1e21;
  if (!(std::abs(count.as_double() * static_cast<double>(nanos)) < kBeyondRange)) return std::nullopt;
  const Int128 whole = is_exact(count.type()) ? rescale(count.as_decimal(), 0, Rounding::kDown)->unscaled
                                              : static_cast<Int128>(count.as_double());
  const EventTime time{Duration{whole * nanos}};
  return calendar::is_in_range(time) ? std::optional{time} : std::nullopt;
}

Value from_unixtime(Arguments args) {
  const std::optional<EventTime> time = epoch_time(args[0], calendar::kNanosPerSecond);
  if (!time) throw RecordError{std::string{kOutOfRange} + "; is the number in seconds?"};
  return formatted(args, args.has(1) ? args.prepared<TimePattern>(1) : default_pattern(), *time, args.zone());
}

Value unix_timestamp(Arguments args) {
  EventTime time;
  if (!args.has(0)) {
    time = present_time();
  } else if (has_date(args[0].type())) {
    time = instant_in(args[0], args.zone());
  } else if (args[0].type() != Type::kString) {
    throw RecordError{"expected a string or a timestamp"};
  } else if (args.has(1)) {
    const std::optional<Timestamp> timestamp = args.prepared<TimePattern>(1).parse(args.string(0));
    if (!timestamp) return {};
    time = lenient_instant(*timestamp, args.zone());
  } else {
    const std::optional<Timestamp> timestamp = read_leniently(args.string(0));
    if (!timestamp) return {};
    time = cut_to(lenient_instant(*timestamp, args.zone()), 0);
  }
  return Value::bigint(
      static_cast<std::int64_t>(time.time_since_epoch().count() / calendar::kNanosPerSecond));
}

// UNIX_TIMESTAMP reads the clock only if it has no argument.
std::unique_ptr<sql::Evaluator> note_use_of_clock(sql::Call& call) {
  call.deterministic = !call.operands.empty();
  return nullptr;
}

Value to_date(Arguments args) {
  const std::string_view text = args.string(0);
  if (args.has(1)) {
    const std::optional<Timestamp> timestamp = args.prepared<TimePattern>(1).parse(text);
    if (!timestamp) return {};
    const LocalTime utc =
        timestamp->zone ? Zone{}.to_local(timestamp->instant(args.zone())) : timestamp->local;
    return Value::date(calendar::day_number(utc));
  }
  const std::optional<Timestamp> timestamp = calendar::parse_timestamp(text);
  if (timestamp) return Value::date(calendar::day_number(timestamp->local_in(args.zone())));
  const std::optional<calendar::Date> date = calendar::parse_partial_date(text);
  return date ? Value::date(calendar::day_number(*date)) : Value{};
}

// Without a format: any ISO or SQL timestamp, where February 30 is the end of February.
std::optional<Timestamp> read_timestamp(std::string_view text) {
  static const TimePattern kPattern{"yyyy-M-d[ H:m:s]"};
  const std::optional<Timestamp> timestamp = calendar::parse_timestamp(text);
  return timestamp ? timestamp : kPattern.parse(text);
}

// Reads the first argument in the format that the second gives. Like Flink, it falls back on the SQL
// spelling.
std::optional<Timestamp> read_formatted(Arguments args) {
  const std::string_view text = args.string(0);
  std::optional<Timestamp> timestamp = args.prepared<TimePattern>(1).parse(text);
  if (!timestamp && text.find('T') == std::string_view::npos) {
    timestamp = calendar::parse_timestamp(text);
    if (timestamp && timestamp->zone) return std::nullopt;
  }
  if (timestamp) timestamp->local = cut_to(timestamp->local, kMillisecondDigits);
  return timestamp;
}

Value to_timestamp(Arguments args) {
  std::optional<LocalTime> time;
  if (args.has(1)) {
    if (const std::optional<Timestamp> timestamp = read_formatted(args)) time = timestamp->local;
  } else if (const std::optional<Timestamp> timestamp = read_timestamp(args.string(0))) {
    time = cut_to(timestamp->local_in(args.zone()), kMillisecondDigits);
  }
  return time ? Value::timestamp(*time, kMillisecondDigits) : Value{};
}

std::optional<EventTime> instant_from_number(Arguments args) {
  const auto as = [&](std::size_t index, Type type) {
    return coerce(args[index], type, args.zone(), args.arena());
  };
  const std::optional<Value> count = as(0, Type::kNumber);
  const std::optional<Value> precision = args.has(1) ? as(1, Type::kInt) : Value::integer(kMillisecondDigits);
  if (!count || !precision || args.has(2)) {
    throw RecordError{"expected a number and a precision, or a string, a format and a zone"};
  }
  if (precision->as_integer() == kMillisecondDigits) return epoch_time(*count, calendar::kNanosPerMilli);
  if (precision->as_integer() != 0) {
    throw RecordError{"the precision must be 0 for seconds or 3 for milliseconds"};
  }
  if (is_exact(count->type())) return epoch_time(*count, calendar::kNanosPerSecond);
  return epoch_time(Value::real(count->as_double() * 1000), calendar::kNanosPerMilli);
}

std::optional<EventTime> instant_from_text(Arguments args) {
  if (args.has(1)) {
    const std::optional<Timestamp> timestamp = read_formatted(args);
    if (!timestamp) return std::nullopt;
    const Zone otherwise = timestamp->zone ? args.zone() : Zone{};
    return timestamp->instant(args.has(2) ? args.prepared<Zone>(2) : otherwise);
  }
  if (const std::optional<Timestamp> timestamp = read_timestamp(args.string(0))) {
    return cut_to(timestamp->instant(timestamp->zone ? args.zone() : Zone{}), kMillisecondDigits);
  }
  if (parse_number(args.string(0), args.arena())) return instant_from_number(args);
  throw RecordError{"the text is not a timestamp such as 2024-02-20 19:11:41"};
}

Value to_timestamp_ltz(Arguments args) {
  const bool is_text = args[0].type() == Type::kString && (!args.has(1) || args[1].type() == Type::kString);
  const std::optional<EventTime> time = is_text ? instant_from_text(args) : instant_from_number(args);
  return time ? Value::timestamp_ltz(*time, kMillisecondDigits) : Value{};
}

template <TimePattern::Use Use>
constexpr sql::Parameter kSimpleFormat{"format", Type::kString, kOptional,
                                       prepare<checked_pattern<kSimpleDateFormat, Use>>};

void add_formatting(Registry& registry) {
  registry.add({
      .name = "DATE_FORMAT",
      .parameters = {{"time", Type::kAny},
                     {"format", Type::kString, kRequired, prepare<EitherPattern::compile>}},
      .returns = Type::kString,
      .summary =
          "Writes a timestamp by a pattern of Java's DateTimeFormatter. A string such as "
          "'2024-02-20 19:11:41' is read to the second and written by SimpleDateFormat; one that is no "
          "timestamp gives NULL.",
      .examples = {{"DATE_FORMAT(TIMESTAMP '2024-02-20 19:11:41', 'EEE d MMM, h:mm a')",
                    R"("Tue 20 Feb, 7:11 PM")"}},
      .body = date_format,
  });
  registry.add({
      .name = "FROM_UNIXTIME",
      .parameters = {{"seconds", Type::kNumber}, kSimpleFormat<kWrite>},
      .returns = Type::kString,
      .summary = "Writes seconds since 1970 as a time in the zone, by a pattern of Java's SimpleDateFormat.",
      .examples = {{"FROM_UNIXTIME(1708456301)", R"("2024-02-20 19:11:41")"},
                   {"FROM_UNIXTIME(0, 'yyyy')", R"("1970")"}},
      .body = from_unixtime,
  });
  registry.add({
      .name = "CONVERT_TZ",
      .parameters = {{"text", Type::kString},
                     {"from_zone", Type::kString, kRequired, prepare<Zone::named>},
                     {"to_zone", Type::kString, kRequired, prepare<Zone::named>}},
      .returns = Type::kString,
      .summary =
          "What the clocks of one zone show when those of another show text. NULL if it is no timestamp.",
      .examples = {{"CONVERT_TZ('2050-07-04 12:00:00', 'UTC', 'America/New_York')",
                    R"("2050-07-04 08:00:00")"}},
      .body = convert_tz,
  });
}

void add_time_parsing(Registry& registry) {
  registry.add({
      .name = "UNIX_TIMESTAMP",
      .parameters = {{"text", Type::kAny, kOptional}, kSimpleFormat<kRead>},
      .returns = Type::kBigint,
      .summary =
          "The seconds since 1970 of a time in the zone, or of the present. The format is a pattern of "
          "Java's SimpleDateFormat. NULL if text does not fit it.",
      .examples = {{"UNIX_TIMESTAMP('2024-02-20 19:11:41')", "1708456301"},
                   {"UNIX_TIMESTAMP('02/01/1970', 'dd/MM/yyyy')", "86400"}},
      .body = unix_timestamp,
      .specialize = note_use_of_clock,
  });
  registry.add({
      .name = "TO_DATE",
      .parameters = {{"text", Type::kString}, kSimpleFormat<kRead>},
      .returns = Type::kDate,
      .summary =
          "Reads a date, by default as yyyy-MM-dd, or by a pattern of Java's SimpleDateFormat. NULL if text "
          "does not fit.",
      .examples = {{"TO_DATE('5 March 2024', 'd MMMM yyyy')", R"("2024-03-05")"},
                   {"TO_DATE('2023-02-29')", "null"}},
      .body = to_date,
  });
  registry.add({
      .name = "TO_TIMESTAMP",
      .parameters = {{"text", Type::kString},
                     {"format", Type::kString, kOptional,
                      prepare<checked_pattern<kDateTimeFormatter, kRead>>}},
      .returns = {Type::kTimestamp, kMillisecondDigits},
      .summary = "Reads an ISO or SQL timestamp to the millisecond, or reads by a pattern of Java's "
                 "DateTimeFormatter, which ignores any zone in the text. NULL if text does not fit.",
      .examples = {{"TO_TIMESTAMP('2024-02-20T19:11:41+01:00')", R"("2024-02-20T18:11:41")"},
                   {"TO_TIMESTAMP('02/20/2024 07:11 PM', 'MM/dd/yyyy hh:mm a')", R"("2024-02-20T19:11:00")"}},
      .body = to_timestamp,
  });
  registry.add({
      .name = "TO_TIMESTAMP_LTZ",
      .syntax = "TO_TIMESTAMP_LTZ(number [, precision])\nTO_TIMESTAMP_LTZ(text [, format [, zone]])",
      .parameters = {{"time", Type::kAny},
                     {"format", Type::kAny, kOptional, prepare<checked_pattern<kDateTimeFormatter, kRead>>},
                     {"zone", Type::kString, kOptional, prepare<Zone::named>}},
      .returns = {Type::kTimestampLtz, kMillisecondDigits},
      .summary = "The instant so many milliseconds after 1970, or seconds if precision is 0. Or the instant "
                 "at which the clocks of zone, by default UTC, show what TO_TIMESTAMP reads.",
      .examples = {{"TO_TIMESTAMP_LTZ(1708456301987, 3)", R"("2024-02-20T19:11:41.987Z")"},
                   {"TO_TIMESTAMP_LTZ('2024-07-04 12:00', 'yyyy-MM-dd HH:mm', 'Asia/Tokyo')",
                    R"("2024-07-04T03:00:00Z")"}},
      .body = to_timestamp_ltz,
  });
}

}  // namespace

void add_temporal_conversion(Registry& registry) {
  add_formatting(registry);
  add_time_parsing(registry);
}

}  // namespace ep::functions
