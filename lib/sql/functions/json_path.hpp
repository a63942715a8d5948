// The paths of JSON_VALUE and its kin. Flink has them from Jayway JsonPath: $.a, $['a b'], $[0], $[-1],
// $[0,2], $[1:3], $[*], $..a, filters such as $[?(@.n > 1 && @.sku)], and a last step such as length().
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/json/text.hpp"
#include "sql/functions/java_regex.hpp"
#include "sql/value/arena.hpp"

namespace ep::functions {

constexpr bool is_container(std::string_view raw) {
  return json::kind_of(raw) == json::Kind::kArray || json::kind_of(raw) == json::Kind::kObject;
}

namespace json_path {

struct Step;
using Steps = std::vector<Step>;

// In a filter: raw JSON, or a path from the item at hand (@) or from the document ($).
struct Operand {
  std::string literal;
  Steps path;
  bool from_root = false;
};

struct Condition {
  enum class Kind { kOr, kAnd, kNot, kExists, kEqual, kLess, kLessOrEqual, kIn, kMatches };

  Kind kind = Kind::kExists;
  std::vector<Condition> conditions;
  std::vector<Operand> operands;
  std::optional<JavaRegex> regex;
};

enum class Function { kLength, kKeys, kFirst, kLast, kMin, kMax, kSum, kAverage };

struct Step {
  enum class Kind { kNames, kIndexes, kSlice, kWildcard, kFilter, kFunction };

  Kind kind = Kind::kNames;
  bool at_any_depth = false;  // After "..".
  std::vector<std::string> names;
  std::vector<std::int64_t> indexes;  // Negative ones count from the end. A slice has its two bounds here.
  Condition filter;
  Function function = Function::kLength;
};

}  // namespace json_path

struct JsonPath {
  // The path may begin with its mode, "strict" or "lax". Throws RecordError if it is malformed.
  static JsonPath compile(std::string_view text);

  // The raw value that the path leads to in valid JSON, or nothing. A path that can lead to several gives an
  // array of them. The result lies in `document` or in `arena`. Throws RecordError if it takes too long.
  std::optional<std::string_view> find(std::string_view document, Arena& arena) const;
  // Whether find() gives such an array.
  bool may_find_several() const;

  bool lax = false;
  json_path::Steps steps;
};

}  // namespace ep::functions
