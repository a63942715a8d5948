#include "sql/value/type.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace ep {
namespace {

struct Names {
  std::string_view sql;
  std::string_view prose;
};

constexpr std::array<Names, static_cast<std::size_t>(Type::kAny) + 1> kNames{{
    {"NULL", "NULL"},
    {"BOOLEAN", "a boolean"},
    {"TINYINT", "an integer"},
    {"SMALLINT", "an integer"},
    {"INT", "an integer"},
    {"BIGINT", "an integer"},
    {"DECIMAL", "a number"},
    {"FLOAT", "a number"},
    {"DOUBLE", "a number"},
    {"STRING", "a string"},
    {"BYTES", "bytes"},
    {"DATE", "a date"},
    {"TIME", "a time of day"},
    {"TIMESTAMP", "a timestamp"},
    {"TIMESTAMP_LTZ", "a timestamp"},
    {"INTERVAL YEAR TO MONTH", "an interval of months"},
    {"INTERVAL DAY TO SECOND", "an interval"},
    {"ARRAY", "an array"},
    {"MAP", "a map"},
    {"ROW", "an object"},
    {"VARIANT", "a JSON value"},
    {"NUMERIC", "a number"},
    {"TEMPORAL", "a date or a time"},
    {"ANY", "any value"},
}};

FullType common_number(FullType a, FullType b) {
  const Type wider = std::max(a.id, b.id);
  if (wider == Type::kFloat && std::min(a.id, b.id) == Type::kDecimal) return Type::kDouble;
  if (wider != Type::kDecimal) return wider;
  a = as_decimal(a);
  b = as_decimal(b);
  const int whole = std::max(a.precision - a.scale, b.precision - b.scale);
  const int scale = std::min<int>(std::max(a.scale, b.scale), kMaxDecimalDigits - whole);
  return {Type::kDecimal, whole + scale, scale};
}

}  // namespace

std::string_view name_of(Type type) { return kNames[static_cast<std::size_t>(type)].sql; }

std::string_view describe(Type type) { return kNames[static_cast<std::size_t>(type)].prose; }

std::string to_string(FullType type) {
  if (type.id == Type::kDecimal) return fmt::format("DECIMAL({}, {})", type.precision, type.scale);
  if (type.id == Type::kTime || is_timestamp(type.id)) {
    return fmt::format("{}({})", name_of(type.id), type.precision);
  }
  return std::string{name_of(type.id)};
}

FullType as_decimal(FullType type) {
  switch (type.id) {
    case Type::kTinyint: return {Type::kDecimal, 3};
    case Type::kSmallint: return {Type::kDecimal, 5};
    case Type::kInt: return {Type::kDecimal, 10};
    case Type::kBigint: return {Type::kDecimal, 19};
    default: return type;
  }
}

std::optional<FullType> common_type(FullType a, FullType b) {
  if (a == b || b.id == Type::kNull) return a;
  if (a.id == Type::kNull) return b;
  if (is_open(a.id) || is_open(b.id)) return Type::kAny;
  if (is_number(a.id) && is_number(b.id)) return common_number(a, b);
  if (a.id == b.id || (has_date(a.id) && has_date(b.id))) {
    return FullType{std::max(a.id, b.id), std::max(a.precision, b.precision)};
  }
  if (is_temporal(a.id) && is_temporal(b.id) && std::max(a.id, b.id) == Type::kTemporal) {
    return Type::kTemporal;
  }
  if (has_entries(a.id) && has_entries(b.id)) return Type::kMap;
  return std::nullopt;
}

}  // namespace ep
