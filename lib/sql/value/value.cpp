#include "sql/value/value.hpp"

#include <cstring>

#include "core/base/error.hpp"

namespace ep {
namespace {

constexpr int kMaxIntervalYears = 10'000;

Int128 checked_time(Duration since_epoch) {
  if (!calendar::is_in_range(EventTime{since_epoch})) {
    throw RecordError{"the result lies outside the years 0001 to 9999"};
  }
  return since_epoch.count();
}

Int128 checked_interval(Int128 length, Int128 year) {
  if (length > kMaxIntervalYears * year || length < -kMaxIntervalYears * year) {
    throw RecordError{"the interval is longer than 10,000 years"};
  }
  return length;
}

}  // namespace

Value Value::from_wide(FullType type, Int128 number) {
  Value value{type.id, static_cast<std::uint64_t>(number)};
  value.head_ |= std::uint64_t{type.precision} << kPrecisionShift | std::uint64_t{type.scale} << kScaleShift |
                 static_cast<std::uint64_t>(number >> 64) << kUpperShift;
  return value;
}

Value Value::decimal(Decimal number, int precision, Arena& arena) {
  Value value = from_wide({Type::kDecimal, precision, number.scale}, number.unscaled);
  if (value.wide() != number.unscaled) {
    char* room = arena.allocate(sizeof number.unscaled);
    std::memcpy(room, &number.unscaled, sizeof number.unscaled);
    value.head_ |= kOutOfLine;
    value.word_ = std::bit_cast<std::uint64_t>(room);
  }
  return value;
}

Decimal Value::as_decimal() const {
  if (type() != Type::kDecimal) return {as_integer(), 0};
  Decimal number{wide(), scale()};
  if ((head_ & kOutOfLine) != 0) std::memcpy(&number.unscaled, address(), sizeof number.unscaled);
  return number;
}

Value Value::date(std::int64_t day_number) {
  return from_wide(Type::kDate, checked_time(calendar::midnight(day_number).time_since_epoch()));
}

Value Value::timestamp(calendar::LocalTime time, int precision) {
  return from_wide({Type::kTimestamp, precision}, checked_time(time.time_since_epoch()));
}

Value Value::timestamp_ltz(EventTime time, int precision) {
  return from_wide({Type::kTimestampLtz, precision}, checked_time(time.time_since_epoch()));
}

Value Value::time(Duration since_midnight, int precision) {
  return from_wide({Type::kTime, precision},
                   calendar::floor_mod(since_midnight.count(), calendar::kNanosPerDay));
}

Value Value::month_interval(Int128 months) {
  return from_wide(Type::kMonthInterval, checked_interval(months, 12));
}

Value Value::time_interval(Duration length) {
  return from_wide(Type::kTimeInterval,
                   checked_interval(length.count(), Int128{366} * calendar::kNanosPerDay));
}

Value Value::interval(Int128 length, Type type) {
  return type == Type::kMonthInterval ? month_interval(length) : time_interval(Duration{length});
}

}  // namespace ep
