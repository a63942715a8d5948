#include "operators/detect/pattern/interval.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "sql/value/convert.hpp"

namespace ep::pattern {
namespace {

using Kind = Interval::Kind;

// A double holds every integer below this, and tells all decimals of so many digits apart.
constexpr double kExactIntegers = 0x1p53;
constexpr int kExactDigits = 15;
// Past this, a BIGINT may overflow.
constexpr double kSafeIntegers = 0x1p62;

double magnitude_of(const Interval& a) { return std::max(std::abs(a.low), std::abs(a.high)); }

// A DECIMAL result keeps at least six fraction digits.
Interval widened(const Interval& a) {
  const double margin = 1e-6 + (1e-12 * magnitude_of(a));
  return {a.low - margin, a.high + margin, Kind::kDecimal};
}

// For an operation that is monotonic in each operand, as its rounding is too.
template <typename Operation>
Interval at_corners(const Interval& a, const Interval& b, Operation operation) {
  if (a.is_null() || b.is_null()) return Interval::null();
  if (!a.is_bounded() || !b.is_bounded()) return {};
  const auto [low, high] = std::minmax({operation(a.low, b.low), operation(a.low, b.high),
                                        operation(a.high, b.low), operation(a.high, b.high)});
  if (a.kind == Kind::kDouble || b.kind == Kind::kDouble) return {low, high};
  const Interval result{low, high, Kind::kInteger};
  if (magnitude_of(result) >= kSafeIntegers) return {};
  const bool is_exact =
      a.kind == Kind::kInteger && b.kind == Kind::kInteger && magnitude_of(result) < kExactIntegers;
  return is_exact ? result : widened(result);
}

}  // namespace

Interval Interval::of(Value value, Arena& arena) {
  if (value.is_null()) return Interval::null();
  // Beside a number, a string is read as one.
  if (value.type() == Type::kString) value = parse_number(value.text(), arena).value_or(value);
  if (!is_number(value.type()) || value.type() == Type::kFloat) return {};
  const double number = value.as_double();
  if (value.type() == Type::kDouble) return {number, number};
  if (!(std::abs(number) < kSafeIntegers)) return {};
  if (std::abs(number) >= kExactIntegers) return widened({number, number});
  if (is_integer(value.type())) return {number, number, Kind::kInteger};
  const Interval point{number, number, Kind::kDecimal};
  return value.precision() > kExactDigits ? widened(point) : point;
}

bool Interval::is_bounded() const { return std::isfinite(low) && std::isfinite(high); }

Interval operator+(const Interval& a, const Interval& b) { return at_corners(a, b, std::plus{}); }
Interval operator-(const Interval& a, const Interval& b) { return at_corners(a, b, std::minus{}); }
Interval operator*(const Interval& a, const Interval& b) { return at_corners(a, b, std::multiplies{}); }

Interval operator/(const Interval& a, const Interval& b) {
  return b.low <= 0 && b.high >= 0 ? Interval{} : at_corners(a, b, std::divides{});
}

Interval operator-(const Interval& a) { return {-a.high, -a.low, a.kind}; }

Interval absolute(const Interval& a) {
  if (a.is_null() || !a.is_bounded()) return a;
  return {std::max({a.low, -a.high, 0.0}), magnitude_of(a), a.kind};
}

bool may_be_less(const Interval& a, const Interval& b, bool or_equal) {
  if (a.is_null() || b.is_null()) return false;
  return !a.is_bounded() || !b.is_bounded() || a.low < b.high || (or_equal && a.low == b.high);
}

}  // namespace ep::pattern
