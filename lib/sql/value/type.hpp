// The types of SQL values, and how two of them merge into one.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace ep {

enum class Type : std::uint8_t {
  kNull,
  kBoolean,
  kTinyint,  // Numbers stand in the order in which they widen.
  kSmallint,
  kInt,
  kBigint,
  kDecimal,
  kFloat,
  kDouble,
  kString,
  kBytes,
  kDate,
  kTime,
  kTimestamp,
  kTimestampLtz,
  kMonthInterval,  // INTERVAL YEAR TO MONTH.
  kTimeInterval,   // INTERVAL DAY TO SECOND.
  kArray,
  kMap,
  kRow,   // Also an event's object, which serves as a MAP too.
  kJson,  // Valid JSON text that has not been decoded, other than `null`.

  // No value has these. They describe parameters, and results that depend on the event.
  kNumber,
  kTemporal,  // DATE, TIME, TIMESTAMP, TIMESTAMP_LTZ or an interval.
  kAny,
};

constexpr bool is_integer(Type type) { return type >= Type::kTinyint && type <= Type::kBigint; }
constexpr bool is_exact(Type type) { return type >= Type::kTinyint && type <= Type::kDecimal; }
constexpr bool is_approximate(Type type) { return type == Type::kFloat || type == Type::kDouble; }
constexpr bool is_number(Type type) {
  return is_exact(type) || is_approximate(type) || type == Type::kNumber;
}
constexpr bool is_timestamp(Type type) { return type == Type::kTimestamp || type == Type::kTimestampLtz; }
constexpr bool has_date(Type type) { return type == Type::kDate || is_timestamp(type); }
constexpr bool is_interval(Type type) { return type == Type::kMonthInterval || type == Type::kTimeInterval; }
constexpr bool is_temporal(Type type) {
  return (type >= Type::kDate && type <= Type::kTimeInterval) || type == Type::kTemporal;
}
constexpr bool has_entries(Type type) { return type == Type::kMap || type == Type::kRow; }
// Whether the type says nothing yet about what the value will be.
constexpr bool is_open(Type type) { return type == Type::kAny || type == Type::kJson || type == Type::kNull; }

// The width of an integer type.
constexpr int bits_of(Type type) { return 8 << (static_cast<int>(type) - static_cast<int>(Type::kTinyint)); }

inline constexpr int kMaxDecimalDigits = 38;
inline constexpr int kMaxFractionDigits = 9;
// The precision of an event's time, of a timestamp that was a string, and of those that functions return.
inline constexpr int kMillisecondDigits = 3;
// The precision of a TIMESTAMP that declares none.
inline constexpr int kDefaultTimestampDigits = 6;

// A type with its parameters: DECIMAL(precision, scale), TIMESTAMP(precision).
struct FullType {
  constexpr FullType(Type type = Type::kAny, int digits = 0, int decimals = 0)
      : id(type), precision(static_cast<std::uint8_t>(digits)), scale(static_cast<std::uint8_t>(decimals)) {}

  Type id;
  std::uint8_t precision;
  std::uint8_t scale;

  bool operator==(const FullType&) const = default;
};

// "BIGINT", "TIMESTAMP_LTZ", "NUMERIC".
std::string_view name_of(Type type);
// "DECIMAL(10, 2)".
std::string to_string(FullType type);
// "a string", "a number": for messages.
std::string_view describe(Type type);

// The DECIMAL that holds every value of an exact type.
FullType as_decimal(FullType type);

// The type that holds values of both, as for the branches of a CASE. Nothing if they do not mix.
std::optional<FullType> common_type(FullType a, FullType b);

}  // namespace ep
