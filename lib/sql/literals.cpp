#include "sql/literals.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "base/text.hpp"
#include "value/arithmetic.hpp"
#include "value/convert.hpp"

namespace ep::sql {
namespace {

using calendar::kNanosPerDay;
using calendar::kNanosPerSecond;

struct Unit {
  std::string_view name;
  std::int64_t months = 0;
  std::int64_t nanos = 0;
  // In an interval of several fields, the character that comes before this one. The unit before it in this
  // table is then the field before.
  char separator = 0;
};

constexpr std::array<Unit, 19> kUnits{{
    {"MILLENNIUM", 12'000},
    {"CENTURY", 1200},
    {"DECADE", 120},
    {"QUARTER", 3},
    {"YEAR", 12},
    {"MONTH", 1, 0, '-'},
    {"WEEK", 0, 7 * kNanosPerDay},
    {"DAY", 0, kNanosPerDay},
    {"HOUR", 0, 3600 * kNanosPerSecond, ' '},
    {"MINUTE", 0, 60 * kNanosPerSecond, ':'},
    {"SECOND", 0, kNanosPerSecond, ':'},
    {"MILLISECOND", 0, 1'000'000},
    {"MICROSECOND", 0, 1000},
    {"NANOSECOND", 0, 1},
    {"ISOYEAR"},
    {"DOY"},
    {"DOW"},
    {"ISODOW"},
    {"EPOCH"},
}};

const Unit* find_unit(std::string_view spelling) {
  constexpr std::string_view kOdbcPrefix = "SQL_TSI_";
  std::string name = to_upper(spelling);
  if (name.starts_with(kOdbcPrefix)) name.erase(0, kOdbcPrefix.size());
  if (name.ends_with('S')) name.pop_back();
  if (name == "FRAC_SECOND") name = "NANOSECOND";
  if (name == "DAYOFWEEK") name = "DOW";
  if (name == "DAYOFYEAR") name = "DOY";
  const auto* unit =
      std::find_if(kUnits.begin(), kUnits.end(), [&](const Unit& u) { return u.name == name; });
  return unit == kUnits.end() ? nullptr : unit;
}

std::int64_t length_of(const Unit& unit) { return unit.months + unit.nanos; }

StoredValue read_number(const Token& token, bool negative) {
  Numeral numeral = *read_numeral(token.text);
  numeral.negative = negative;
  if (numeral.has_exponent) {
    const double number = read_double(token.text);
    if (std::isinf(number)) throw Diagnostic{token.span, "this number is too large for a DOUBLE"};
    return StoredValue{Value::real(negative ? -number : number)};
  }
  const auto scale = static_cast<int>(numeral.fraction.size());
  const auto number = scale <= kMaxDecimalDigits ? to_decimal(numeral, scale) : std::nullopt;
  if (!number) {
    throw Diagnostic{token.span, fmt::format("a DECIMAL has at most {} digits", kMaxDecimalDigits),
                     "add e0 to make it a DOUBLE"};
  }
  for (const Type type : {Type::kInt, Type::kBigint}) {
    if (scale == 0 && fits_integer(number->unscaled, type))
      return StoredValue{checked_integer(number->unscaled, type)};
  }
  Arena arena;
  return StoredValue{
      Value::decimal(*number, std::min(static_cast<int>(numeral.size()), kMaxDecimalDigits), arena)};
}

int fraction_digits(std::string_view text) {
  const std::size_t point = text.find('.');
  if (point == std::string_view::npos) return 0;
  const std::string_view rest = text.substr(point + 1);
  return std::min(static_cast<int>(std::find_if_not(rest.begin(), rest.end(), is_digit) - rest.begin()),
                  kMaxFractionDigits);
}

Value read_temporal(const Token& token, Type type) {
  const Value value = parse_temporal(token.text).value_or(Value{});
  const int precision = fraction_digits(token.text);
  if (type == Type::kDate && value.type() == type) return value;
  if (type == Type::kTime && value.type() == type) return Value::time(value.duration(), precision);
  if (type == Type::kTimestamp && has_date(value.type())) {
    return value.type() == Type::kTimestampLtz ? Value::timestamp_ltz(value.instant(), precision)
                                               : Value::timestamp(value.local_time(), precision);
  }
  const char* example =
      type == Type::kDate ? "2024-02-20" : (type == Type::kTime ? "19:11:41" : "2024-02-20 19:11:41");
  throw Diagnostic{token.span, fmt::format("this is not a valid {}", name_of(type)),
                   fmt::format("write it as '{}'", example)};
}

// In months or nanoseconds. Only the first field may exceed the unit before it, and only seconds have a
// fraction, of which Flink keeps the milliseconds.
std::optional<Int128> read_interval_fields(std::string_view text, const Unit* first, const Unit* last) {
  constexpr Int128 kLargest = Int128{1} << 70;
  Int128 total = 0;
  for (const Unit* unit = first; unit <= last; ++unit) {
    const std::size_t end = unit == last ? text.size() : text.find((unit + 1)->separator);
    const std::optional<Numeral> field = read_numeral(text.substr(0, end));
    if (!field || end == std::string_view::npos || !is_digit(text.front()) || field->has_exponent)
      return std::nullopt;
    if (field->has_point && unit->name != "SECOND") return std::nullopt;
    const std::optional<Decimal> thousandths = to_decimal(*field, 3, Rounding::kDown);
    if (!thousandths || thousandths->unscaled > kLargest) return std::nullopt;
    const Int128 amount = thousandths->unscaled * length_of(*unit) / 1000;
    if (unit != first && amount >= length_of(*(unit - 1))) return std::nullopt;
    total += amount;
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return total;
}

Value expect_interval(Tokens& tokens) {
  bool negative = tokens.accept("-");
  if (!negative) tokens.accept("+");
  const Token token = tokens.take();
  const auto [first, last] = expect_interval_units(tokens);
  std::string_view text = trim(token.text);
  if (text.starts_with('-')) negative = !negative;
  if (text.starts_with('-') || text.starts_with('+')) text.remove_prefix(1);
  const std::optional<Int128> length = read_interval_fields(text, find_unit(first), find_unit(last));
  if (!length) {
    throw Diagnostic{token.span,
                     fmt::format("this is not a valid interval in {}{}{}", first, first == last ? "" : " TO ",
                                 first == last ? "" : last),
                     "examples: '90' MINUTE, '1.5' SECOND, '1 02:03:04' DAY TO SECOND, '2-06' YEAR TO MONTH"};
  }
  try {
    return Value::interval(negative ? -*length : *length, interval_type(first));
  } catch (const RecordError& error) {
    throw Diagnostic{token.span, error.what()};
  }
}

// `interval - 5` is arithmetic on a property, and `interval - 5 DAY` is not.
bool at_interval(const Tokens& tokens) {
  if (!tokens.at("INTERVAL")) return false;
  Token amount = tokens.next();
  const bool has_sign = amount.is("-") || amount.is("+");
  if (has_sign) amount = tokens.after(amount);
  if (amount.kind != Token::Kind::kString && amount.kind != Token::Kind::kNumber) return false;
  return !has_sign || find_unit(tokens.after(amount).text) != nullptr;
}

}  // namespace

std::optional<StoredValue> accept_literal(Tokens& tokens) {
  switch (tokens.current().kind) {
    case Token::Kind::kNumber: return read_number(tokens.take(), false);
    case Token::Kind::kString: return StoredValue{Value::string(tokens.take().text)};
    case Token::Kind::kBytes: return StoredValue{Value::bytes(tokens.take().text)};
    default: break;
  }
  if (tokens.at("-") && tokens.next().kind == Token::Kind::kNumber) {
    tokens.take();
    return read_number(tokens.take(), true);
  }
  if (tokens.accept("TRUE")) return StoredValue{Value::boolean(true)};
  if (tokens.accept("FALSE")) return StoredValue{Value::boolean(false)};
  if (tokens.accept("NULL") || tokens.accept("UNKNOWN")) return StoredValue{};
  for (const Type type : {Type::kDate, Type::kTime, Type::kTimestamp}) {
    if (tokens.at(name_of(type)) && tokens.next().kind == Token::Kind::kString) {
      tokens.take();
      return StoredValue{read_temporal(tokens.take(), type)};
    }
  }
  if (!at_interval(tokens)) return std::nullopt;
  tokens.take();
  return StoredValue{expect_interval(tokens)};
}

std::string_view expect_unit(Tokens& tokens) {
  if (const Unit* unit = find_unit(tokens.current().text)) {
    tokens.take();
    return unit->name;
  }
  std::vector<std::string> names;
  names.reserve(kUnits.size());
  for (const Unit& unit : kUnits) names.emplace_back(unit.name);
  const std::optional<std::string> near = nearest(to_upper(tokens.current().text), names);
  tokens.fail("a unit of time",
              near ? fmt::format("did you mean {}?", *near) : "such as YEAR, DAY or SECOND");
}

std::optional<int> accept_size(Tokens& tokens, int least, int most) {
  if (!tokens.accept("(")) return std::nullopt;
  const int size = expect_size(tokens, least, most);
  tokens.expect(")");
  return size;
}

int expect_size(Tokens& tokens, int least, int most) {
  const auto size =
      tokens.current().kind == Token::Kind::kNumber ? parse_integer(tokens.current().text) : std::nullopt;
  if (!size || *size < least || *size > most) tokens.fail(fmt::format("a number from {} to {}", least, most));
  tokens.take();
  return static_cast<int>(*size);
}

std::pair<std::string_view, std::string_view> expect_interval_units(Tokens& tokens) {
  const std::size_t begin = tokens.current().span.begin;
  const auto unit = [&] {
    const Unit* found = find_unit(expect_unit(tokens));
    if (tokens.accept("(")) {
      expect_size(tokens, 0, kMaxFractionDigits);
      if (tokens.accept(",")) expect_size(tokens, 0, kMaxFractionDigits);
      tokens.expect(")");
    }
    return found;
  };
  const Unit* first = unit();
  // In FLOOR(t + INTERVAL '1' HOUR TO DAY), the TO is not the interval's.
  const Unit* last = tokens.at("TO") ? find_unit(tokens.next().text) : nullptr;
  const bool is_range =
      last != nullptr && last > first &&
      std::all_of(first + 1, last + 1, [](const Unit& field) { return field.separator != 0; });
  if (length_of(*first) == 0)
    throw Diagnostic{tokens.since(begin), fmt::format("{} is not a length of time", first->name)};
  if (!is_range) return {first->name, first->name};
  tokens.take();
  return {first->name, unit()->name};
}

Type interval_type(std::string_view unit) {
  return find_unit(unit)->months > 0 ? Type::kMonthInterval : Type::kTimeInterval;
}

}  // namespace ep::sql
