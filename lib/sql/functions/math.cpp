// Mathematical functions.
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "sql/functions/families.hpp"
#include "sql/value/arithmetic.hpp"

namespace ep::functions {
namespace {

FullType type_of_first(std::span<const FullType> types) {
  return is_number(types[0].id) ? types[0] : Type::kNumber;
}

// The scale of a rounded DECIMAL depends on a value.
FullType rounded_type(std::span<const FullType> types) {
  return types[0].id == Type::kDecimal ? Type::kNumber : type_of_first(types);
}

// Far enough from a boundary, binary and decimal digits round alike, so the latter need not be worked out.
std::optional<double> round_quickly(double number, int digits, Rounding rounding) {
  constexpr int kMostDigits = 9;
  constexpr double kLargest = 1e10;
  constexpr double kMargin = 1e-4;  // This is well above the error of a product below kLargest.
  if (digits < 0 || digits > kMostDigits) return std::nullopt;
  const auto factor = static_cast<double>(static_cast<std::int64_t>(power_of_ten(digits)));
  const double scaled = (std::abs(number) * factor) + (rounding == Rounding::kHalfUp ? 0.5 : 0);
  const double whole = std::floor(scaled);
  if (!std::isless(scaled, kLargest) || scaled - whole < kMargin || scaled - whole > 1 - kMargin) {
    return std::nullopt;
  }
  return whole == 0 ? 0 : std::copysign(whole / factor, number);
}

// Rounds the digits that the number is written with, as Java does: 1.005 becomes 1.01.
double round_digits(double number, int digits, Rounding rounding) {
  if (const std::optional<double> rounded = round_quickly(number, digits, rounding)) return *rounded;
  if (!std::isfinite(number)) return number;
  NumeralStorage storage;
  Numeral shifted = shortest_numeral(number, storage);
  shifted.exponent += digits;
  const std::optional<Decimal> kept = to_decimal(shifted, 0, rounding);
  if (!kept) return number;  // The cut lies beyond its last digit.
  if (digits >= 0 && digits <= kMaxDecimalDigits) return to_double({kept->unscaled, digits});
  fmt::memory_buffer text;
  fmt::format_to(fmt::appender{text}, "{}e{}", kept->unscaled, -digits);
  return read_double({text.data(), text.size()});
}

Value round_decimal(Value number, int digits, Rounding rounding, Arena& arena) {
  const Decimal exact = number.as_decimal();
  if (digits >= exact.scale) return number;
  const std::optional<Decimal> rounded = rescale(exact, digits, rounding);
  if (!rounded) return {};
  const int precision = 1 + number.precision() - exact.scale + rounded->scale;
  return Value::decimal(*rounded, std::min(precision, kMaxDecimalDigits), arena);
}

template <Rounding Mode>
Value round_to_digits(Arguments args) {
  constexpr std::int64_t kFar = 400;  // No DOUBLE has this many digits.
  const auto digits = static_cast<int>(args.has(1) ? std::clamp(args.integer(1), -kFar, kFar) : 0);
  const Value number = args[0];
  if (is_approximate(number.type())) {
    return Value::approximate(round_digits(number.as_double(), digits, Mode), number.type());
  }
  if (number.type() == Type::kDecimal) return round_decimal(number, digits, Mode, args.arena());
  if (digits >= 0) return number;
  return checked_integer(rescale(number.as_decimal(), digits, Mode)->unscaled, number.type(),
                         number.is_loose());
}

template <Rounding Mode>
Value round_to_whole(Arguments args) {
  const Value number = args[0];
  if (is_integer(number.type())) return number;
  if (number.type() == Type::kDecimal) {
    return Value::decimal(*rescale(number.as_decimal(), 0, Mode), number.precision(), args.arena());
  }
  const double whole = Mode == Rounding::kFloor ? std::floor(args.real(0)) : std::ceil(args.real(0));
  return Value::approximate(whole, number.type());
}

Value sign_of(Arguments args) {
  const Value number = args[0];
  const int sign = static_cast<int>(args.real(0) > 0) - static_cast<int>(args.real(0) < 0);
  if (is_integer(number.type())) return checked_integer(sign, number.type(), number.is_loose());
  if (is_approximate(number.type())) return sign == 0 ? number : Value::approximate(sign, number.type());
  const int scale = std::min(number.as_decimal().scale, kMaxDecimalDigits - 1);
  return Value::decimal({sign * power_of_ten(scale), scale}, std::max(number.precision(), scale + 1),
                        args.arena());
}

Value binary_digits(Arguments args) {
  const auto bits = static_cast<std::uint64_t>(args.integer(0));
  Buffer& out = args.scratch();
  for (int bit = std::max(static_cast<int>(std::bit_width(bits)), 1) - 1; bit >= 0; --bit) {
    out.push_back(((bits >> bit) & 1) != 0 ? '1' : '0');
  }
  return args.keep(out.view());
}

// Unlike C, Java has no answer for a base of 1 or -1 and an exponent that is not finite.
double power(double base, double exponent) {
  return std::abs(base) == 1 && !std::isfinite(exponent) ? std::nan("") : std::pow(base, exponent);
}

template <auto Compute>
void add_real(Registry& registry, std::string_view name, std::string_view summary, sql::Example example) {
  registry.add({
      .name = name,
      .parameters = {{"x", Type::kDouble}},
      .returns = Type::kDouble,
      .summary = summary,
      .examples = {example},
      .body = [](Arguments args) { return Value::real(Compute(args.real(0))); },
  });
}

void add_rounding(Registry& registry) {
  registry.add({
      .name = "ABS",
      .parameters = {{"x", Type::kNumber}},
      .derive = type_of_first,
      .summary = "x without its sign.",
      .examples = {{"ABS(-1.50)", "1.50"}},
      .body =
          [](Arguments args) { return std::signbit(args.real(0)) ? negate(args[0], args.arena()) : args[0]; },
  });
  registry.add({
      .name = "SIGN",
      .parameters = {{"x", Type::kNumber}},
      .derive = type_of_first,
      .summary = "-1, 0 or 1, as x is negative, zero or positive.",
      .examples = {{"SIGN(-17)", "-1"}},
      .body = sign_of,
  });
  registry.add({
      .name = "FLOOR",
      .parameters = {{"x", Type::kNumber}},
      .derive = rounded_type,
      .summary = "The greatest whole number that is not above x.",
      .examples = {{"FLOOR(-1.5)", "-2"}},
      .body = round_to_whole<Rounding::kFloor>,
  });
  registry.add({
      .name = "CEIL",
      .alias = "CEILING",
      .parameters = {{"x", Type::kNumber}},
      .derive = rounded_type,
      .summary = "The least whole number that is not below x.",
      .examples = {{"CEIL(-1.5)", "-1"}},
      .body = round_to_whole<Rounding::kCeiling>,
  });
  registry.add({
      .name = "ROUND",
      .parameters = {{"x", Type::kNumber}, {"digits", Type::kInt, kOptional}},
      .derive = rounded_type,
      .summary = "x rounded to that many digits after the point (default 0), halves away from zero.",
      .examples = {{"ROUND(2.5)", "3"}, {"ROUND(1.005e0, 2)", "1.01"}, {"ROUND(1250, -2)", "1300"}},
      .body = round_to_digits<Rounding::kHalfUp>,
  });
  registry.add({
      .name = "TRUNCATE",
      .parameters = {{"x", Type::kNumber}, {"digits", Type::kInt, kOptional}},
      .derive = rounded_type,
      .summary = "x cut off after that many digits after the point (default 0).",
      .examples = {{"TRUNCATE(-9.876, 2)", "-9.87"}},
      .body = round_to_digits<Rounding::kDown>,
  });
  registry.add({
      .name = "BIN",
      .parameters = {{"n", Type::kBigint}},
      .returns = Type::kString,
      .summary = "The binary digits of n. A negative n has 64, in two's complement.",
      .examples = {{"BIN(12)", R"("1100")"}},
      .body = binary_digits,
  });
}

void add_powers(Registry& registry) {
  registry.add({
      .name = "POWER",
      .parameters = {{"base", Type::kDouble}, {"exponent", Type::kDouble}},
      .returns = Type::kDouble,
      .summary = "base raised to exponent.",
      .examples = {{"POWER(2, 10)", "1024.0"}},
      .body = [](Arguments args) { return Value::real(power(args.real(0), args.real(1))); },
  });
  add_real<[](double x) { return std::sqrt(x); }>(registry, "SQRT", "The square root of x.",
                                                  {"SQRT(16)", "4.0"});
  add_real<[](double x) { return std::exp(x); }>(registry, "EXP", "e raised to x.", {"EXP(0)", "1.0"});
  add_real<[](double x) { return std::log(x); }>(registry, "LN", "The natural logarithm of x.",
                                                 {"LN(1)", "0.0"});
  add_real<[](double x) { return std::log10(x); }>(registry, "LOG10", "The logarithm of x to base 10.",
                                                   {"LOG10(1000)", "3.0"});
  add_real<[](double x) { return std::log(x) / std::numbers::ln2; }>(
      registry, "LOG2", "The logarithm of x to base 2.", {"LOG2(4)", "2.0"});
  registry.add({
      .name = "LOG",
      .syntax = "LOG([base,] x)",
      .parameters = {{"x", Type::kDouble}, {"x", Type::kDouble, kOptional}},
      .returns = Type::kDouble,
      .summary = "The logarithm of x to base (default e).",
      .examples = {{"LOG(7, 49)", "2.0"}},
      .body =
          [](Arguments args) {
            const double first = std::log(args.real(0));
            return Value::real(args.has(1) ? std::log(args.real(1)) / first : first);
          },
  });
  registry.add({
      .name = "E",
      .returns = Type::kDouble,
      .summary = "The base of the natural logarithm.",
      .examples = {{"E()", "2.718281828459045"}},
      .body = [](Arguments) { return Value::real(std::numbers::e); },
  });
}

void add_trigonometry(Registry& registry) {
  using std::numbers::pi;
  registry.add({
      .name = "PI",
      .returns = Type::kDouble,
      .summary = "The ratio of a circle's circumference to its diameter.",
      .examples = {{"PI()", "3.141592653589793"}},
      .body = [](Arguments) { return Value::real(pi); },
  });
  add_real<[](double x) { return std::sin(x); }>(registry, "SIN", "The sine of x radians.",
                                                 {"SIN(PI() / 2)", "1.0"});
  add_real<[](double x) { return std::cos(x); }>(registry, "COS", "The cosine of x radians.",
                                                 {"COS(PI())", "-1.0"});
  add_real<[](double x) { return std::tan(x); }>(registry, "TAN", "The tangent of x radians.",
                                                 {"ROUND(TAN(1), 3)", "1.557"});
  add_real<[](double x) { return 1 / std::tan(x); }>(registry, "COT", "The cotangent of x radians.",
                                                     {"ROUND(COT(1), 3)", "0.642"});
  add_real<[](double x) { return std::asin(x); }>(registry, "ASIN", "The arc sine of x, in radians.",
                                                  {"DEGREES(ASIN(1))", "90.0"});
  add_real<[](double x) { return std::acos(x); }>(registry, "ACOS", "The arc cosine of x, in radians.",
                                                  {"ACOS(1)", "0.0"});
  add_real<[](double x) { return std::atan(x); }>(registry, "ATAN", "The arc tangent of x, in radians.",
                                                  {"DEGREES(ATAN(1))", "45.0"});
  registry.add({
      .name = "ATAN2",
      .parameters = {{"y", Type::kDouble}, {"x", Type::kDouble}},
      .returns = Type::kDouble,
      .summary = "The angle of the point (x, y), in radians.",
      .examples = {{"DEGREES(ATAN2(1, 0))", "90.0"}},
      .body = [](Arguments args) { return Value::real(std::atan2(args.real(0), args.real(1))); },
  });
  add_real<[](double x) { return std::sinh(x); }>(registry, "SINH", "The hyperbolic sine of x.",
                                                  {"ROUND(SINH(1), 3)", "1.175"});
  add_real<[](double x) { return std::cosh(x); }>(registry, "COSH", "The hyperbolic cosine of x.",
                                                  {"COSH(0)", "1.0"});
  add_real<[](double x) { return std::tanh(x); }>(registry, "TANH", "The hyperbolic tangent of x.",
                                                  {"ROUND(TANH(1), 3)", "0.762"});
  add_real<[](double x) { return x * (180 / pi); }>(registry, "DEGREES", "x radians in degrees.",
                                                    {"DEGREES(PI())", "180.0"});
  add_real<[](double x) { return x * (pi / 180); }>(registry, "RADIANS", "x degrees in radians.",
                                                    {"RADIANS(180)", "3.141592653589793"});
}

}  // namespace

void add_math(Registry& registry) {
  add_rounding(registry);
  add_powers(registry);
  add_trigonometry(registry);
}

}  // namespace ep::functions
