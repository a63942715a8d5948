#include "sql/compiler/time_units.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <vector>

#include "core/base/text.hpp"

namespace ep::sql {
namespace {

// The precision is read, but limits nothing.
const TimeUnit& expect_unit_and_precision(Tokens& tokens) {
  const TimeUnit& unit = expect_unit(tokens);
  if (tokens.accept("(")) {
    tokens.expect_integer(0, kMaxFractionDigits);
    if (tokens.accept(",")) tokens.expect_integer(0, kMaxFractionDigits);
    tokens.expect(")");
  }
  return unit;
}

bool is_interval_range(const TimeUnit* first, const TimeUnit* last) {
  const auto has_separator = [](const TimeUnit& unit) { return unit.separator != 0; };
  return last != nullptr && last > first && std::all_of(first + 1, last + 1, has_separator);
}

}  // namespace

const TimeUnit* find_unit(std::string_view spelling) {
  constexpr std::string_view kOdbcPrefix = "SQL_TSI_";
  std::string name = to_upper(spelling);
  if (name.starts_with(kOdbcPrefix)) name.erase(0, kOdbcPrefix.size());
  if (name.ends_with('S')) name.pop_back();
  if (name == "FRAC_SECOND") name = "NANOSECOND";
  if (name == "DAYOFWEEK") name = "DOW";
  if (name == "DAYOFYEAR") name = "DOY";
  for (const TimeUnit& unit : kTimeUnits) {
    if (unit.name == name) return &unit;
  }
  return nullptr;
}

const TimeUnit& expect_unit(Tokens& tokens) {
  if (const TimeUnit* unit = find_unit(tokens.current().text)) {
    tokens.take();
    return *unit;
  }
  std::vector<std::string> names;
  names.reserve(kTimeUnits.size());
  for (const TimeUnit& unit : kTimeUnits) names.emplace_back(unit.name);
  tokens.fail("a unit of time", tokens.did_you_mean(names).value_or("such as YEAR, DAY or SECOND"));
}

std::span<const TimeUnit> expect_interval_units(Tokens& tokens) {
  const std::size_t begin = tokens.current().span.begin;
  const TimeUnit& first = expect_unit_and_precision(tokens);
  if (first.length() == 0) {
    throw Diagnostic{tokens.since(begin), fmt::format("{} is not a length of time", first.name)};
  }
  // In FLOOR(t + INTERVAL '1' HOUR TO DAY), the TO is not the interval's.
  if (!tokens.at("TO") || !is_interval_range(&first, find_unit(tokens.next().text))) return {&first, 1};
  tokens.take();
  const TimeUnit& last = expect_unit_and_precision(tokens);
  return {&first, &last + 1};
}

}  // namespace ep::sql
