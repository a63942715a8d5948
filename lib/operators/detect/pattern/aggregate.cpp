#include "operators/detect/pattern/aggregate.hpp"

#include <algorithm>
#include <array>

#include "sql/value/arithmetic.hpp"
#include "sql/value/compare.hpp"
#include "sql/value/json.hpp"

namespace ep::pattern {
namespace {

constexpr std::array<std::pair<std::string_view, Aggregate>, 8> kAggregates{{
    {"FIRST", Aggregate::kFirst},
    {"LAST", Aggregate::kLast},
    {"COUNT", Aggregate::kCount},
    {"SUM", Aggregate::kSum},
    {"MIN", Aggregate::kMin},
    {"MAX", Aggregate::kMax},
    {"AVG", Aggregate::kAvg},
    {"ARRAY_AGG", Aggregate::kArrayAgg},
}};

Value sum(std::span<const Value> values, calendar::Zone zone, Arena& arena) {
  Value total = decode(values.front(), arena);
  // Adding to zero checks even a single value, and reads a numeric string.
  if (!is_interval(total.type())) total = calculate(Operation::kAdd, Value::bigint(0), total, zone, arena);
  for (const Value value : values.subspan(1)) {
    total = calculate(Operation::kAdd, total, decode(value, arena), zone, arena);
  }
  return total;
}

// `values` is not empty, and has no NULL.
Value reduce(Aggregate aggregate, std::span<const Value> values, calendar::Zone zone, Arena& arena) {
  const auto less = [&](Value a, Value b) { return compare(a, b, zone, arena) < 0; };
  if (aggregate == Aggregate::kMin) return *std::min_element(values.begin(), values.end(), less);
  if (aggregate == Aggregate::kMax) return *std::max_element(values.begin(), values.end(), less);
  const Value total = sum(values, zone, arena);
  if (aggregate == Aggregate::kSum) return total;
  return calculate(Operation::kDivide, total, Value::bigint(std::ssize(values)).loose(), zone, arena);
}

}  // namespace

std::optional<Aggregate> find_aggregate(std::string_view name) {
  for (const auto& [spelling, aggregate] : kAggregates) {
    if (spelling == name) return aggregate;
  }
  return std::nullopt;
}

FullType type_of(Aggregate aggregate, FullType argument) {
  switch (aggregate) {
    case Aggregate::kCount: return Type::kBigint;
    case Aggregate::kArrayAgg: return Type::kArray;
    case Aggregate::kSum:
    case Aggregate::kAvg: return Type::kAny;
    default: return argument;
  }
}

Value apply(Aggregate aggregate, std::span<Value> values, calendar::Zone zone, Arena& arena) {
  if (values.empty() && aggregate != Aggregate::kCount) return {};
  if (aggregate == Aggregate::kArrayAgg) return Value::array(values);
  if (aggregate == Aggregate::kFirst) return values.front();
  if (aggregate == Aggregate::kLast) return values.back();
  const auto is_null = [](Value value) { return value.is_null(); };
  const std::span<const Value> known{values.begin(), std::remove_if(values.begin(), values.end(), is_null)};
  if (aggregate == Aggregate::kCount) return Value::bigint(std::ssize(known));
  return known.empty() ? Value{} : reduce(aggregate, known, zone, arena);
}

}  // namespace ep::pattern
