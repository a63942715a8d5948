// The values of an event as they are sent to a server.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sql/value/value.hpp"

namespace ep::lookup {

struct Parameter {
  enum class Kind { kNull, kBoolean, kNumber, kText, kBytes };

  Kind kind = Kind::kNull;
  // A number has its shortest spelling, so 42.0 is 42. An array or an object is its JSON.
  std::string text;
};

Parameter to_parameter(Value value, Arena& arena);

// The request for a database, and back.
std::string encode_parameters(std::span<const Value> values, Arena& arena);
std::vector<Parameter> decode_parameters(std::string_view request);

// Throws UsageError unless a query that has `wanted` parameters is `given` as many.
void check_parameter_count(std::size_t wanted, std::size_t given);

}  // namespace ep::lookup
