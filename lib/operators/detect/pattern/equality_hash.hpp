// A hash that agrees with SQL's `=`, which finds 5, 5.0 and '05' equal. It turns an equality into a look-up.
#pragma once

#include <cstdint>

#include "sql/calendar/zone.hpp"
#include "sql/value/value.hpp"

namespace ep::pattern {

// A FLOAT equals too many other numbers.
constexpr bool has_equality_hash(Type type) { return type != Type::kFloat; }

// `value` is decoded.
std::uint64_t equality_hash(Value value, calendar::Zone zone, Arena& arena);

}  // namespace ep::pattern
