#include "sql/value/arithmetic.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/base/error.hpp"
#include "sql/value/convert.hpp"
#include "sql/value/temporal_text.hpp"

namespace ep {
namespace {

// A DECIMAL result that needs more than 38 digits gives up fraction digits, but keeps this many.
constexpr int kProtectedScale = 6;

bool is_additive(Operation operation) {
  return operation == Operation::kAdd || operation == Operation::kSubtract;
}

[[noreturn]] void throw_division_by_zero() { throw RecordError{"division by zero"}; }

FullType decimal_type(Operation operation, FullType a, FullType b) {
  const int a_whole = a.precision - a.scale;
  const int b_whole = b.precision - b.scale;
  int scale = std::max(a.scale, b.scale);
  int whole = std::max(a_whole, b_whole) + 1;
  if (operation == Operation::kMultiply) {
    scale = a.scale + b.scale;
    whole = a_whole + b_whole + 1;
  } else if (operation == Operation::kDivide) {
    scale = std::max(kProtectedScale, a.scale + b.precision + 1);
    whole = a_whole + b.scale;
  } else if (operation == Operation::kRemainder) {
    whole = std::min(a_whole, b_whole);
  }
  if (whole + scale <= kMaxDecimalDigits) return {Type::kDecimal, whole + scale, scale};
  return {Type::kDecimal, kMaxDecimalDigits,
          std::max(kMaxDecimalDigits - whole, std::min(scale, kProtectedScale))};
}

FullType number_type(Operation operation, FullType a, FullType b) {
  if (operation == Operation::kRemainder && is_integer(a.id) && is_integer(b.id)) return b;
  const FullType common = *common_type(a, b);
  return common.id == Type::kDecimal ? decimal_type(operation, as_decimal(a), as_decimal(b)) : common;
}

std::optional<FullType> temporal_type(Operation operation, FullType a, FullType b) {
  if (!is_additive(operation)) {
    if (operation == Operation::kMultiply && is_number(a.id)) std::swap(a, b);
    const bool scales = operation != Operation::kRemainder && is_interval(a.id) && is_number(b.id);
    return scales ? std::optional{a} : std::nullopt;
  }
  if (!is_temporal(a.id) || !is_temporal(b.id)) return std::nullopt;
  if (is_interval(a.id) && is_interval(b.id)) return a.id == b.id ? std::optional{a} : std::nullopt;
  if (is_interval(b.id)) return a;
  if (operation == Operation::kAdd) return is_interval(a.id) ? std::optional{b} : std::nullopt;
  return common_type(a, b) ? std::optional<FullType>{Type::kTimeInterval} : std::nullopt;
}

// Both types are those of actual values, so neither is kAny, kNumber or kTemporal.
std::optional<FullType> exact_result_type(Operation operation, FullType a, FullType b) {
  return is_number(a.id) && is_number(b.id) ? number_type(operation, a, b) : temporal_type(operation, a, b);
}

template <typename Number>
Number apply(Operation operation, Number a, Number b) {
  switch (operation) {
    case Operation::kAdd: return a + b;
    case Operation::kSubtract: return a - b;
    case Operation::kMultiply: return a * b;
    case Operation::kDivide: return a / b;
    default:
      if constexpr (std::is_floating_point_v<Number>) {
        return std::fmod(a, b);
      } else {
        return a % b;
      }
  }
}

std::optional<Decimal> apply(Operation operation, Decimal a, Decimal b, int scale) {
  if (operation == Operation::kAdd) return add(a, b, scale);
  if (operation == Operation::kSubtract) return add(a, {-b.unscaled, b.scale}, scale);
  if (operation == Operation::kMultiply) return multiply(a, b, scale);
  if (b.unscaled == 0) throw_division_by_zero();
  return operation == Operation::kDivide ? divide(a, b, scale) : remainder(a, b, scale);
}

Value calculate_integers(Operation operation, Value a, Value b) {
  const bool loose = a.is_loose() || b.is_loose();
  if (operation == Operation::kDivide && loose) return Value::real(a.as_double() / b.as_double());
  const bool divides = operation == Operation::kDivide || operation == Operation::kRemainder;
  if (divides && b.as_integer() == 0) throw_division_by_zero();
  const Type type = operation == Operation::kRemainder ? b.type() : std::max(a.type(), b.type());
  return checked_integer(apply<Int128>(operation, a.as_integer(), b.as_integer()), type, loose);
}

// NULL if the result does not fit its type, as in Flink.
Value calculate_decimals(Operation operation, Decimal a, Decimal b, FullType type, Arena& arena) {
  const std::optional<Decimal> result = apply(operation, a, b, type.scale);
  return result ? Value::decimal(*result, type.precision, arena) : Value{};
}

Value scale_interval(Operation operation, Value interval, Value number) {
  constexpr int kFactorScale = 18;
  const Decimal length{interval.duration().count(), 0};
  const auto factor =
      is_exact(number.type()) ? number.as_decimal() : to_decimal(number.as_double(), kFactorScale);
  // Flink cuts the result off, so it is worked out with digits to spare.
  constexpr int kSpare = 9;
  const auto result = factor ? apply(operation, length, *factor, kSpare) : std::nullopt;
  if (!result) throw RecordError{"the interval is out of range"};
  return Value::interval(result->unscaled / power_of_ten(kSpare), interval.type());
}

// A DATE moves by whole days only. Months are those of `zone`, as they are for FLOOR and TIMESTAMPDIFF.
Value shift(Value point, Value interval, calendar::Zone zone) {
  const bool by_months = interval.type() == Type::kMonthInterval;
  if (point.type() == Type::kTime) {
    return by_months ? point : Value::time(point.duration() + interval.duration(), point.precision());
  }
  if (by_months && point.type() == Type::kTimestampLtz && interval.as_integer() != 0) {
    const calendar::LocalTime local =
        calendar::add_months(zone.to_local(point.instant()), interval.as_integer());
    return Value::timestamp_ltz(instant_in(Value::timestamp(local, point.precision()), zone),
                                point.precision());
  }
  Duration length = interval.duration();
  if (point.type() == Type::kDate) length -= length % Duration{calendar::kNanosPerDay};
  const calendar::LocalTime moved = by_months
                                        ? calendar::add_months(point.local_time(), interval.as_integer())
                                        : point.local_time() + length;
  if (point.type() == Type::kDate) return Value::date(calendar::day_number(moved));
  if (point.type() == Type::kTimestamp) return Value::timestamp(moved, point.precision());
  return Value::timestamp_ltz(EventTime{moved.time_since_epoch()}, point.precision());
}

Value calculate_temporal(Operation operation, Value a, Value b, calendar::Zone zone, Arena& arena) {
  if (!is_additive(operation)) {
    return is_interval(a.type()) ? scale_interval(operation, a, b) : scale_interval(operation, b, a);
  }
  if (is_interval(b.type())) {
    if (operation == Operation::kSubtract) b = negate(b, arena);
    if (!is_interval(a.type())) return shift(a, b, zone);
    return Value::interval((a.duration() + b.duration()).count(), a.type());
  }
  if (operation == Operation::kAdd) return shift(b, a, zone);
  const bool has_zone = a.type() == Type::kTimestampLtz || b.type() == Type::kTimestampLtz;
  return Value::time_interval(has_zone ? instant_in(a, zone) - instant_in(b, zone)
                                       : a.duration() - b.duration());
}

Value read_operand(Value operand, Value other, calendar::Zone zone, Arena& arena) {
  if (operand.type() != Type::kString) return operand;
  if (const Value number = read_as_number(operand, arena); is_number(number.type())) return number;
  const Value temporal = parse_temporal(operand.text(), zone).value_or(operand);
  // A date in a string was not declared a DATE, so adding hours to it gives a TIMESTAMP.
  other = read_as_interval(other);
  const bool gains_time = temporal.type() == Type::kDate && other.type() == Type::kTimeInterval &&
                          other.duration().count() % calendar::kNanosPerDay != 0;
  return gains_time ? *coerce(temporal, Type::kTimestamp, zone, arena) : temporal;
}

Value calculate_mixed(Operation operation, Value left, Value right, calendar::Zone zone, Arena& arena) {
  const Value a = read_operand(left, right, zone, arena);
  const Value b = read_operand(right, left, zone, arena);
  const std::optional<FullType> type = exact_result_type(operation, a.full_type(), b.full_type());
  if (!type) throw RecordError{describe_mismatch(operation, a.type(), b.type())};
  if (is_integer(type->id)) return calculate_integers(operation, a, b);
  switch (type->id) {
    case Type::kDecimal: return calculate_decimals(operation, a.as_decimal(), b.as_decimal(), *type, arena);
    case Type::kDouble: return Value::real(apply(operation, a.as_double(), b.as_double()));
    case Type::kFloat:
      return Value::single(
          apply(operation, static_cast<float>(a.as_double()), static_cast<float>(b.as_double())));
    default: return calculate_temporal(operation, a, b, zone, arena);
  }
}

// One type for each way in which an operand of `type` may behave.
std::span<const Type> stand_ins(const Type& type) {
  static constexpr Type kTypes[] = {Type::kNumber, Type::kTimestamp, Type::kTime, Type::kTimeInterval,
                                    Type::kMonthInterval};
  if (is_open(type) || type == Type::kString) return kTypes;
  if (type == Type::kTemporal) return std::span{kTypes}.subspan(1);
  return {&type, 1};
}

}  // namespace

Value calculate(Operation operation, Value a, Value b, calendar::Zone zone, Arena& arena) {
  if (is_integer(a.type()) && is_integer(b.type())) return calculate_integers(operation, a, b);
  if (std::max(a.type(), b.type()) == Type::kDouble && is_number(std::min(a.type(), b.type()))) {
    return Value::real(apply(operation, a.as_double(), b.as_double()));
  }
  return calculate_mixed(operation, a, b, zone, arena);
}

Value negate(Value value, Arena& arena) {
  value = read_as_interval(read_as_number(value, arena));
  const Type type = value.type();
  if (is_integer(type)) return checked_integer(-Int128{value.as_integer()}, type, value.is_loose());
  if (is_interval(type)) return Value::interval(-value.duration().count(), type);
  if (is_approximate(type)) return Value::approximate(-value.as_double(), type);
  if (type != Type::kDecimal) throw RecordError{fmt::format("cannot negate {}", describe(type))};
  return Value::decimal({-value.as_decimal().unscaled, value.as_decimal().scale}, value.precision(), arena);
}

std::optional<FullType> result_type(Operation operation, FullType a, FullType b) {
  if (stand_ins(a.id).size() == 1 && stand_ins(b.id).size() == 1) return exact_result_type(operation, a, b);
  bool numeric = false;
  bool temporal = false;
  for (const Type left : stand_ins(a.id)) {
    for (const Type right : stand_ins(b.id)) {
      const std::optional<FullType> type = exact_result_type(operation, left, right);
      numeric = numeric || (type && is_number(type->id));
      temporal = temporal || (type && is_temporal(type->id));
    }
  }
  if (numeric) return temporal ? Type::kAny : Type::kNumber;
  return temporal ? std::optional<FullType>{Type::kTemporal} : std::nullopt;
}

std::string describe_mismatch(Operation operation, Type a, Type b) {
  const auto name = [](Type type) { return is_open(type) ? "anything" : describe(type); };
  switch (operation) {
    case Operation::kAdd:
      return fmt::format("cannot add {} and {}{}", name(a), name(b),
                         a == Type::kString && b == Type::kString ? "; strings are joined with ||" : "");
    case Operation::kSubtract: return fmt::format("cannot subtract {} from {}", name(b), name(a));
    case Operation::kMultiply: return fmt::format("cannot multiply {} by {}", name(a), name(b));
    default: return fmt::format("cannot divide {} by {}", name(a), name(b));
  }
}

Value checked_integer(Int128 number, Type type, bool loose) {
  if (loose && !fits_integer(number, type)) type = Type::kBigint;
  if (!fits_integer(number, type)) throw RecordError{fmt::format("the result overflows {}", name_of(type))};
  return Value::integer(static_cast<std::int64_t>(number), type).loose(loose);
}

}  // namespace ep
