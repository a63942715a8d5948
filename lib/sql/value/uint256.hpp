// Just enough 256-bit arithmetic for the intermediate results of 38-digit decimals.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>

namespace ep {

using Uint128 = unsigned __int128;

struct Uint256 {
  Uint128 high = 0;
  Uint128 low = 0;

  auto operator<=>(const Uint256&) const = default;
};

inline Uint256 operator+(Uint256 a, Uint256 b) {
  const Uint128 low = a.low + b.low;
  return {a.high + b.high + (low < a.low ? 1 : 0), low};
}

inline Uint256 operator-(Uint256 a, Uint256 b) {
  return {a.high - b.high - (a.low < b.low ? 1 : 0), a.low - b.low};
}

inline Uint256 full_product(Uint128 a, Uint128 b) {
  const Uint128 a_low = static_cast<std::uint64_t>(a);
  const Uint128 b_low = static_cast<std::uint64_t>(b);
  const auto shifted = [](Uint128 part) { return Uint256{part >> 64, part << 64}; };
  return Uint256{(a >> 64) * (b >> 64), a_low * b_low} + shifted((a >> 64) * b_low) +
         shifted(a_low * (b >> 64));
}

inline std::optional<Uint256> checked_product(Uint256 a, Uint128 b) {
  Uint256 product = full_product(a.low, b);
  Uint128 carried = 0;
  if (__builtin_mul_overflow(a.high, b, &carried) ||
      __builtin_add_overflow(product.high, carried, &product.high)) {
    return std::nullopt;
  }
  return product;
}

struct Division {
  Uint256 quotient;
  Uint256 remainder;
};

// `divisor` is neither zero nor as large as 2^255.
inline Division divide(Uint256 dividend, Uint256 divisor) {
  if (dividend.high == 0 && divisor.high == 0) {
    const Uint128 quotient = dividend.low / divisor.low;
    return {{0, quotient}, {0, dividend.low - (quotient * divisor.low)}};
  }
  Division result;
  for (int bit = 0; bit < 256; ++bit) {
    result.remainder = result.remainder + result.remainder + Uint256{0, dividend.high >> 127};
    result.quotient = result.quotient + result.quotient;
    dividend = dividend + dividend;
    if (result.remainder >= divisor) {
      result.remainder = result.remainder - divisor;
      result.quotient.low |= 1;
    }
  }
  return result;
}

}  // namespace ep
