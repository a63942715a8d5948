#include "sql/compiler/literals.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/base/text.hpp"
#include "sql/compiler/time_units.hpp"
#include "sql/value/arithmetic.hpp"
#include "sql/value/convert.hpp"

namespace ep::sql {
namespace {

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
    if (scale == 0 && fits_integer(number->unscaled, type)) {
      return StoredValue{checked_integer(number->unscaled, type)};
    }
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

std::string_view example_of(Type temporal) {
  if (temporal == Type::kDate) return "2024-02-20";
  return temporal == Type::kTime ? "19:11:41" : "2024-02-20 19:11:41";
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
  throw Diagnostic{token.span, fmt::format("this is not a valid {}", name_of(type)),
                   fmt::format("write it as '{}'", example_of(type))};
}

// In months or nanoseconds. Only the first field may exceed the unit before it, and only seconds have a
// fraction, of which Flink keeps the milliseconds.
std::optional<Int128> read_interval_fields(std::string_view text, std::span<const TimeUnit> units) {
  constexpr Int128 kLargest = Int128{1} << 70;
  Int128 total = 0;
  for (std::size_t i = 0; i < units.size(); ++i) {
    const std::size_t end = i + 1 == units.size() ? text.size() : text.find(units[i + 1].separator);
    if (end == std::string_view::npos) return std::nullopt;
    const std::optional<Numeral> field = read_numeral(text.substr(0, end));
    if (!field || !is_digit(text.front()) || field->has_exponent) return std::nullopt;
    if (field->has_point && units[i].field != TimeField::kSecond) return std::nullopt;
    const std::optional<Decimal> thousandths = to_decimal(*field, 3, Rounding::kDown);
    if (!thousandths || thousandths->unscaled > kLargest) return std::nullopt;
    const Int128 amount = thousandths->unscaled * units[i].length() / 1000;
    if (i > 0 && amount >= units[i - 1].length()) return std::nullopt;
    total += amount;
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return total;
}

Value expect_interval(Tokens& tokens) {
  bool negative = tokens.accept("-");
  if (!negative) tokens.accept("+");
  const Token token = tokens.take();
  const std::span<const TimeUnit> units = expect_interval_units(tokens);
  std::string_view text = trim(token.text);
  if (text.starts_with('-')) negative = !negative;
  if (text.starts_with('-') || text.starts_with('+')) text.remove_prefix(1);
  const std::optional<Int128> length = read_interval_fields(text, units);
  if (!length) {
    std::string range{units.front().name};
    if (units.size() > 1) range += fmt::format(" TO {}", units.back().name);
    throw Diagnostic{token.span, "this is not a valid interval in " + range,
                     "examples: '90' MINUTE, '1.5' SECOND, '1 02:03:04' DAY TO SECOND, '2-06' YEAR TO MONTH"};
  }
  try {
    return Value::interval(negative ? -*length : *length, units.front().interval_type());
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

}  // namespace ep::sql
