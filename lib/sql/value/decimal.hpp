// Exact decimal numbers of up to 38 digits.
#pragma once

#include <optional>

#include "core/base/buffer.hpp"
#include "core/base/time.hpp"
#include "sql/value/numeral.hpp"

namespace ep {

// unscaled / 10^scale, with a scale from 0 to 38.
struct Decimal {
  Int128 unscaled = 0;
  int scale = 0;
};

enum class Rounding { kHalfUp, kDown, kFloor, kCeiling };

// `exponent` is from 0 to 38.
Int128 power_of_ten(int exponent);
// Zero has one digit.
int count_digits(Int128 number);

// These round half up to `scale`, and give nothing if that takes more than 38 digits.
std::optional<Decimal> add(Decimal a, Decimal b, int scale);
std::optional<Decimal> multiply(Decimal a, Decimal b, int scale);
// `b` is not zero. A remainder has the sign of `a`.
std::optional<Decimal> divide(Decimal a, Decimal b, int scale);
std::optional<Decimal> remainder(Decimal a, Decimal b, int scale);
std::optional<Decimal> to_decimal(const Numeral& numeral, int scale, Rounding rounding = Rounding::kHalfUp);
// Rounds the shortest digits that identify `number`, as Java does, so 1.005 rounds to 1.01.
std::optional<Decimal> to_decimal(double number, int scale, Rounding rounding = Rounding::kHalfUp);

// A negative `scale` rounds to tens, hundreds and so on, and the result then has scale 0.
std::optional<Decimal> rescale(Decimal number, int scale, Rounding rounding = Rounding::kHalfUp);

// The result is negative if a < b, zero if they are equal, and otherwise positive.
int compare(Decimal a, Decimal b);
double to_double(Decimal number);
// Writes all the digits of its scale, and no exponent.
void append_decimal(Buffer& out, Decimal number);

}  // namespace ep
