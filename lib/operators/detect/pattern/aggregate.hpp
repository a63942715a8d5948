// The functions of --select that turn the events of an occurrence into one value.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "sql/calendar/zone.hpp"
#include "sql/value/value.hpp"

namespace ep::pattern {

enum class Aggregate { kFirst, kLast, kCount, kSum, kMin, kMax, kAvg, kArrayAgg };

// `name` is in upper case.
std::optional<Aggregate> find_aggregate(std::string_view name);

FullType type_of(Aggregate aggregate, FullType argument);

// `values` has one for each event, and lives as long as the result must. FIRST, LAST and ARRAY_AGG keep a
// NULL, and the others pass over it. Throws RecordError.
Value apply(Aggregate aggregate, std::span<Value> values, calendar::Zone zone, Arena& arena);

}  // namespace ep::pattern
