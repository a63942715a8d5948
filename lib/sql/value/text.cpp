#include "sql/value/text.hpp"

#include <algorithm>
#include <cmath>

#include "core/base/text.hpp"
#include "core/base/utf8.hpp"
#include "core/json/text.hpp"
#include "sql/value/convert.hpp"
#include "sql/value/json.hpp"
#include "sql/value/nesting.hpp"

namespace ep {
namespace {

using calendar::kNanosPerDay;

void append_padded(Buffer& out, std::int64_t number, int width) {
  char* start = out.room(static_cast<std::size_t>(width));
  for (int i = width - 1; i >= 0; --i, number /= 10) start[i] = static_cast<char>('0' + (number % 10));
  out.commit(static_cast<std::size_t>(width));
}

// At least `digits` digits, and as many more groups of `step` as it takes to lose nothing.
void append_fraction(Buffer& out, std::int64_t nanos, int digits, int step) {
  const auto unit = [&] { return static_cast<std::int64_t>(power_of_ten(kMaxFractionDigits - digits)); };
  while (nanos % unit() != 0) digits += step;
  if (digits == 0) return;
  out.push_back('.');
  append_padded(out, nanos / unit(), digits);
}

void append_date(Buffer& out, calendar::Date date) {
  append_padded(out, date.year, 4);
  out.push_back('-');
  append_padded(out, date.month, 2);
  out.push_back('-');
  append_padded(out, date.day, 2);
}

void append_clock(Buffer& out, const calendar::DateTime& fields) {
  append_padded(out, fields.hour, 2);
  out.push_back(':');
  append_padded(out, fields.minute, 2);
  out.push_back(':');
  append_padded(out, fields.second, 2);
}

// The part of an interval's length that is less than a day.
calendar::DateTime clock_of(Duration length) {
  return calendar::to_fields(calendar::LocalTime{length % Duration{kNanosPerDay}});
}

std::int64_t days_of(Duration length) { return static_cast<std::int64_t>(length.count() / kNanosPerDay); }

void append_amount(Buffer& out, std::int64_t amount, char unit) {
  if (amount == 0) return;
  json::append_integer(out, amount);
  out.push_back(unit);
}

// P1Y2M, -P1DT2H30M, PT0.500S.
void append_iso_interval(Buffer& out, Value interval) {
  const Duration length = std::chrono::abs(interval.duration());
  out.append(length == interval.duration() ? "P" : "-P");
  if (interval.type() == Type::kMonthInterval) {
    const std::int64_t months = std::abs(interval.as_integer());
    if (months == 0) out.append("0M");
    append_amount(out, months / 12, 'Y');
    return append_amount(out, months % 12, 'M');
  }
  append_amount(out, days_of(length), 'D');
  if (length.count() != 0 && length.count() % kNanosPerDay == 0) return;
  const calendar::DateTime clock = clock_of(length);
  out.push_back('T');
  append_amount(out, clock.hour, 'H');
  append_amount(out, clock.minute, 'M');
  if (clock.second == 0 && clock.nanosecond == 0 && length.count() != 0) return;
  json::append_integer(out, clock.second);
  append_fraction(out, clock.nanosecond, 0, 3);
  out.push_back('S');
}

// +1-02, -1 02:30:00.000.
void append_sql_interval(Buffer& out, Value interval) {
  const Duration length = std::chrono::abs(interval.duration());
  out.push_back(length == interval.duration() ? '+' : '-');
  if (interval.type() == Type::kMonthInterval) {
    json::append_integer(out, std::abs(interval.as_integer()) / 12);
    out.push_back('-');
    return append_padded(out, std::abs(interval.as_integer()) % 12, 2);
  }
  const calendar::DateTime clock = clock_of(length);
  json::append_integer(out, days_of(length));
  out.push_back(' ');
  append_clock(out, clock);
  append_fraction(out, clock.nanosecond, 3, 3);
}

void append_sql_time(Buffer& out, Value value, calendar::Zone zone) {
  const calendar::DateTime fields = calendar::to_fields(local_time_in(value, zone));
  if (value.type() == Type::kTime) {
    const auto unit = static_cast<int>(power_of_ten(kMaxFractionDigits - value.precision()));
    append_clock(out, fields);
    return append_fraction(out, fields.nanosecond - (fields.nanosecond % unit), value.precision(), 1);
  }
  append_date(out, fields.date);
  if (value.type() == Type::kDate) return;
  out.push_back(' ');
  append_clock(out, fields);
  append_fraction(out, fields.nanosecond, value.precision(), 1);
}

void append_as_utf8(Buffer& out, std::string_view bytes) {
  if (utf8::is_valid(bytes)) return out.append(bytes);
  for (std::size_t offset = 0; offset < bytes.size();) utf8::append(out, utf8::next(bytes, offset));
}

std::string_view sql_brackets(Type container) {
  if (container == Type::kArray) return "[]";
  return container == Type::kMap ? "{}" : "()";
}

// [1, 2], {a=1, b=2}, (1, 2).
void append_sql_container(Buffer& out, Value value, calendar::Zone zone, Arena& arena) {
  const NestingGuard guard;
  const bool is_array = value.type() == Type::kArray;
  const bool is_map = value.type() == Type::kMap;
  const std::string_view brackets = sql_brackets(value.type());
  const std::size_t start = out.size();
  out.push_back(brackets.front());
  for (std::size_t i = 0; i < (is_array ? value.elements().size() : value.entries().size()); ++i) {
    if (i > 0) out.append(", ");
    if (is_map) {
      append_sql_text(out, value.entries()[i].key, zone, arena);
      out.push_back('=');
    }
    append_sql_text(out, is_array ? value.elements()[i] : value.entries()[i].value, zone, arena);
    check_value_size(out.size() - start);
  }
  out.push_back(brackets.back());
}

}  // namespace

void append_java_number(Buffer& out, Value number) {
  const double real = number.as_double();
  if (std::isnan(real)) return out.append("NaN");
  if (std::signbit(real)) out.push_back('-');
  if (std::isinf(real)) return out.append("Infinity");
  NumeralStorage storage;
  const Numeral numeral = number.type() == Type::kFloat ? shortest_numeral(static_cast<float>(real), storage)
                                                        : shortest_numeral(real, storage);
  const bool plain = numeral.exponent >= -3 && numeral.exponent < 7;
  const std::int64_t point = plain ? numeral.point() : 1;
  append_digits(out, numeral, 0, point, std::max(numeral.size(), point + 1));
  if (plain) return;
  out.push_back('E');
  json::append_integer(out, numeral.exponent);
}

void append_iso_text(Buffer& out, Value temporal) {
  if (is_interval(temporal.type())) return append_iso_interval(out, temporal);
  const calendar::DateTime fields = calendar::to_fields(temporal.local_time());
  if (has_date(temporal.type())) append_date(out, fields.date);
  if (temporal.type() == Type::kDate) return;
  if (is_timestamp(temporal.type())) out.push_back('T');
  append_clock(out, fields);
  append_fraction(out, fields.nanosecond, 0, 3);
  if (temporal.type() == Type::kTimestampLtz) out.push_back('Z');
}

void append_sql_text(Buffer& out, Value value, calendar::Zone zone, Arena& arena) {
  value = decode(value, arena);
  const Type type = value.type();
  if (type == Type::kString) return out.append(value.text());
  if (type == Type::kNull) return out.append("NULL");
  if (type == Type::kBoolean) return out.append(value.is_true() ? "TRUE" : "FALSE");
  if (type == Type::kBytes) return append_as_utf8(out, value.text());
  if (is_exact(type)) return append_json(out, value);
  if (is_approximate(type)) return append_java_number(out, value);
  if (is_interval(type)) return append_sql_interval(out, value);
  if (is_temporal(type)) return append_sql_time(out, value, zone);
  append_sql_container(out, value, zone, arena);
}

void append_plain_text(Buffer& out, Value value, Arena& arena) {
  if (value.type() == Type::kJson && value.text().starts_with('"')) value = decode(value, arena);
  if (value.type() == Type::kString || value.type() == Type::kBytes) return out.append(value.text());
  if (is_temporal(value.type())) return append_iso_text(out, value);
  if (is_approximate(value.type()) && !std::isfinite(value.as_double())) {
    return append_java_number(out, value);
  }
  append_json(out, value);
}

std::string show(Value value) {
  constexpr std::size_t kShownBytes = 1024;  // This is more than an excerpt shows.
  if (value.type() == Type::kString) value = Value::string(value.text().substr(0, kShownBytes));
  return value.is_null() ? "NULL" : excerpt(to_json(value));
}

}  // namespace ep
