// The arithmetic operators, on numbers, times and intervals, with Flink's result types.
#pragma once

#include <optional>
#include <string>

#include "sql/calendar/zone.hpp"
#include "sql/value/value.hpp"

namespace ep {

enum class Operation { kAdd, kSubtract, kMultiply, kDivide, kRemainder };

// Operands are decoded and not NULL. A string is read as the number or the time that it spells. Throws
// RecordError on overflow, division by zero, or operands that do not go together.
Value calculate(Operation operation, Value a, Value b, calendar::Zone zone, Arena& arena);
Value negate(Value value, Arena& arena);

// What calculate() gives for operands of these types, or nothing if it must fail.
std::optional<FullType> result_type(Operation operation, FullType a, FullType b);
// "cannot add a boolean and an integer".
std::string describe_mismatch(Operation operation, Type a, Type b);

// Returns `number` as an integer of `type`. A loose one (see Value::is_loose) widens to BIGINT. Throws
// RecordError if it does not fit.
Value checked_integer(Int128 number, Type type, bool loose = false);

}  // namespace ep
