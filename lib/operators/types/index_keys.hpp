// The keys under which waiting events are indexed, so that a comparison in a condition becomes a look-up. An
// index may offer too many candidates, since each is tested, but never too few.
#pragma once

#include <compare>
#include <cstdint>
#include <string>

#include "sql/calendar/zone.hpp"
#include "sql/value/value.hpp"

namespace ep::types {

// A FLOAT equals too many other numbers.
constexpr bool is_indexable(Type type) { return type != Type::kFloat; }

// A hash that agrees with SQL's `=`, which finds 5, 5.0 and '05' equal. `value` is decoded.
std::uint64_t equality_hash(Value value, calendar::Zone zone, Arena& arena);

// Keys of one kind are ordered as SQL orders their values. The order of two kinds says nothing.
struct OrderKey {
  enum class Kind { kNumber, kTime, kString, kTemporalString, kQuotedNumber, kUnordered, kNull };

  Kind kind = Kind::kUnordered;
  double number = 0;  // Never NaN.
  std::string text;

  auto operator<=>(const OrderKey&) const = default;
};

// The direction in which a value is moved if a double cannot hold it.
enum class Rounding { kDown, kUp };

// Whether a string is compared as plain text with every other for which this holds.
bool sorts_as_text(Value string, calendar::Zone zone);

// `value` is decoded.
OrderKey order_key(Value value, Rounding rounding, calendar::Zone zone);

// For an operand of a subtraction of two numbers or of two times, as `kind` says: its key plus `shift`, with
// a margin that is far more than the subtraction rounds off.
OrderKey operand_key(Value value, OrderKey::Kind kind, double shift, Rounding rounding, calendar::Zone zone,
                     Arena& arena);

}  // namespace ep::types
