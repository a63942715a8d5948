#include "sql/value/decimal.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "sql/value/type.hpp"
#include "sql/value/uint256.hpp"

namespace ep {
namespace {

constexpr auto kPowersOfTen = [] {
  std::array<Int128, kMaxDecimalDigits + 1> powers{1};
  for (std::size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

constexpr Uint128 kTooLarge = kPowersOfTen.back();

Uint128 magnitude_of(Int128 number) { return static_cast<Uint128>(number < 0 ? -number : number); }

Uint128 unsigned_power(int exponent) { return static_cast<Uint128>(power_of_ten(exponent)); }

// The magnitude of `number` at a scale that is no smaller than its own.
Uint256 aligned(Decimal number, int scale) {
  return full_product(magnitude_of(number.unscaled), unsigned_power(scale - number.scale));
}

// This works for up to 76 digits.
std::optional<Uint256> shifted_left(Uint256 number, int digits) {
  const int first = std::min(digits, kMaxDecimalDigits);
  const std::optional<Uint256> part = checked_product(number, unsigned_power(first));
  return part && first < digits ? checked_product(*part, unsigned_power(digits - first)) : part;
}

bool rounds_away_from_zero(Rounding rounding, bool negative, bool inexact, bool half_or_more) {
  if (rounding == Rounding::kHalfUp) return half_or_more;
  return inexact && rounding == (negative ? Rounding::kFloor : Rounding::kCeiling);
}

std::optional<Decimal> checked(bool negative, Uint256 magnitude, int scale) {
  if (magnitude.high != 0 || magnitude.low >= kTooLarge) return std::nullopt;
  const auto unscaled = static_cast<Int128>(magnitude.low);
  return Decimal{negative ? -unscaled : unscaled, scale};
}

Uint256 rounded_quotient(bool negative, Uint256 dividend, Uint256 divisor, Rounding rounding) {
  const auto [quotient, rest] = divide(dividend, divisor);
  const bool away = rounds_away_from_zero(rounding, negative, rest != Uint256{}, rest >= divisor - rest);
  return quotient + Uint256{0, away ? 1U : 0U};
}

// Brings a magnitude from one scale to another, at most 76 digits away.
std::optional<Decimal> finish(bool negative, Uint256 magnitude, int from, int to,
                              Rounding rounding = Rounding::kHalfUp) {
  if (from == to) return checked(negative, magnitude, to);
  const std::optional<Uint256> result =
      to > from ? shifted_left(magnitude, to - from)
                : rounded_quotient(negative, magnitude, *shifted_left({0, 1}, from - to), rounding);
  return result ? checked(negative, *result, to) : std::nullopt;
}

}  // namespace

Int128 power_of_ten(int exponent) { return kPowersOfTen[static_cast<std::size_t>(exponent)]; }

int count_digits(Int128 number) {
  const auto* past =
      std::upper_bound(kPowersOfTen.begin() + 1, kPowersOfTen.end(), number < 0 ? -number : number);
  return static_cast<int>(past - kPowersOfTen.begin());
}

std::optional<Decimal> add(Decimal a, Decimal b, int scale) {
  const int common = std::max(a.scale, b.scale);
  Uint256 larger = aligned(a, common);
  Uint256 smaller = aligned(b, common);
  if (larger < smaller) {
    std::swap(larger, smaller);
    std::swap(a, b);
  }
  const bool same_sign = (a.unscaled < 0) == (b.unscaled < 0);
  return finish(a.unscaled < 0, same_sign ? larger + smaller : larger - smaller, common, scale);
}

std::optional<Decimal> multiply(Decimal a, Decimal b, int scale) {
  return finish((a.unscaled < 0) != (b.unscaled < 0),
                full_product(magnitude_of(a.unscaled), magnitude_of(b.unscaled)), a.scale + b.scale, scale);
}

std::optional<Decimal> divide(Decimal a, Decimal b, int scale) {
  const bool negative = (a.unscaled < 0) != (b.unscaled < 0);
  const int shift = scale - a.scale + b.scale;
  const std::optional<Uint256> dividend = shifted_left({0, magnitude_of(a.unscaled)}, std::max(shift, 0));
  if (!dividend) return std::nullopt;
  const Uint256 divisor = aligned(b, b.scale + std::max(-shift, 0));
  return checked(negative, rounded_quotient(negative, *dividend, divisor, Rounding::kHalfUp), scale);
}

std::optional<Decimal> remainder(Decimal a, Decimal b, int scale) {
  const int common = std::max(a.scale, b.scale);
  return finish(a.unscaled < 0, divide(aligned(a, common), aligned(b, common)).remainder, common, scale);
}

std::optional<Decimal> to_decimal(const Numeral& numeral, int scale, Rounding rounding) {
  const std::int64_t first = numeral.first_significant();
  const std::int64_t last = numeral.end_of_significant();
  if (first == last) return Decimal{0, scale};
  const std::int64_t end = numeral.point() + scale;
  if (end - first > kMaxDecimalDigits) return std::nullopt;
  Uint128 magnitude = 0;
  for (std::int64_t index = first; index < end; ++index) {
    magnitude = (magnitude * 10) + static_cast<unsigned>(numeral.digit(index) - '0');
  }
  if (rounds_away_from_zero(rounding, numeral.negative, last > end, numeral.digit(end) >= '5')) ++magnitude;
  return checked(numeral.negative, {0, magnitude}, scale);
}

std::optional<Decimal> to_decimal(double number, int scale, Rounding rounding) {
  if (!std::isfinite(number)) return std::nullopt;
  NumeralStorage storage;
  return to_decimal(shortest_numeral(number, storage), scale, rounding);
}

std::optional<Decimal> rescale(Decimal number, int scale, Rounding rounding) {
  const bool negative = number.unscaled < 0;
  if (scale < -kMaxDecimalDigits) return Decimal{};
  const auto rounded = finish(negative, {0, magnitude_of(number.unscaled)}, number.scale, scale, rounding);
  if (!rounded || scale >= 0) return rounded;
  return finish(negative, {0, magnitude_of(rounded->unscaled)}, scale, 0);
}

int compare(Decimal a, Decimal b) {
  const int sign = a.unscaled < 0 ? -1 : 1;
  if ((a.unscaled < 0) != (b.unscaled < 0)) return sign;
  const int common = std::max(a.scale, b.scale);
  const std::strong_ordering order = aligned(a, common) <=> aligned(b, common);
  if (order == 0) return 0;
  return order > 0 ? sign : -sign;
}

double to_double(Decimal number) {
  // If both operands are exact as doubles, one division rounds correctly.
  constexpr Uint128 kExactIntegers = Uint128{1} << 53;
  constexpr int kExactPowers = 18;
  if (magnitude_of(number.unscaled) <= kExactIntegers && number.scale <= kExactPowers) {
    return static_cast<double>(static_cast<std::int64_t>(number.unscaled)) /
           static_cast<double>(static_cast<std::int64_t>(power_of_ten(number.scale)));
  }
  thread_local Buffer text;
  text.clear();
  append_decimal(text, number);
  return read_double(text.view());
}

void append_decimal(Buffer& out, Decimal number) {
  std::array<char, kMaxDecimalDigits + 4> text{};
  char* const end = text.data() + text.size();
  char* start = end;
  Uint128 rest = magnitude_of(number.unscaled);
  for (int written = 0; rest != 0 || written <= number.scale; ++written) {
    if (written == number.scale && written > 0) *--start = '.';
    // Dividing 128 bits is a call into the runtime library.
    const Uint128 quotient = rest >> 64 == 0 ? static_cast<std::uint64_t>(rest) / 10 : rest / 10;
    *--start = static_cast<char>('0' + static_cast<int>(rest - (quotient * 10)));
    rest = quotient;
  }
  if (number.unscaled < 0) *--start = '-';
  out.append({start, end});
}

}  // namespace ep
