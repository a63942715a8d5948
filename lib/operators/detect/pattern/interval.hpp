// Interval arithmetic that allows for the types of SQL's numbers.
#pragma once

#include <limits>

#include "sql/value/value.hpp"

namespace ep::pattern {

// The numbers that an expression may give, with both ends. It may also give NULL, and does for certain if
// `low` is above `high`. By default it may give anything, or fail.
struct Interval {
  // How arithmetic on the value compares with that on doubles.
  enum class Kind {
    kDouble,   // It is the same.
    kInteger,  // Or a DOUBLE. It is the same below 2^53.
    kDecimal,  // Or any other number. It rounds in another way.
  };

  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();
  Kind kind = Kind::kDouble;

  static constexpr Interval null() { return {1, 0}; }
  // `value` is decoded.
  static Interval of(Value value, Arena& arena);

  bool is_null() const { return low > high; }
  bool is_bounded() const;
};

Interval operator+(const Interval& a, const Interval& b);
Interval operator-(const Interval& a, const Interval& b);
Interval operator*(const Interval& a, const Interval& b);
// One of the two comes from an event, so integers are not truncated.
Interval operator/(const Interval& a, const Interval& b);
Interval operator-(const Interval& a);
Interval absolute(const Interval& a);

// Whether `a < b` can be true, or `a <= b` with `or_equal`.
bool may_be_less(const Interval& a, const Interval& b, bool or_equal);

}  // namespace ep::pattern
