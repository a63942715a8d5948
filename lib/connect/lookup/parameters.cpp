#include "connect/lookup/parameters.hpp"

#include <fmt/format.h>

#include "core/base/error.hpp"
#include "core/base/state.hpp"
#include "core/base/text.hpp"
#include "sql/value/json.hpp"
#include "sql/value/numeral.hpp"
#include "sql/value/text.hpp"

namespace ep::lookup {

Parameter to_parameter(Value value, Arena& arena) {
  if (value.is_null()) return {};
  if (value.type() == Type::kBytes) return {Parameter::Kind::kBytes, std::string{value.text()}};
  Buffer scratch;
  const std::string_view raw = json_of(value, scratch);
  Buffer text;
  if (const std::optional<Numeral> numeral = read_numeral(raw)) {
    append_canonical(text, *numeral);
    return {Parameter::Kind::kNumber, text.str()};
  }
  append_plain_text(text, value, arena);
  const bool is_boolean = json::kind_of(raw) == json::Kind::kBoolean;
  return {is_boolean ? Parameter::Kind::kBoolean : Parameter::Kind::kText, text.str()};
}

std::string encode_parameters(std::span<const Value> values, Arena& arena) {
  StateWriter out;
  for (const Value value : values) {
    const Parameter parameter = to_parameter(value, arena);
    out.number(static_cast<std::uint64_t>(parameter.kind));
    out.text(parameter.text);
  }
  return std::string{out.bytes()};
}

std::vector<Parameter> decode_parameters(std::string_view request) {
  std::vector<Parameter> parameters;
  for (StateReader in{request}; !in.at_end();) {
    parameters.push_back({static_cast<Parameter::Kind>(in.number()), std::string{in.text()}});
  }
  return parameters;
}

void check_parameter_count(std::size_t wanted, std::size_t given) {
  if (wanted == given) return;
  throw UsageError{fmt::format("--query has {}, but --param is given {}; write $1, $2, ... without quotes",
                               count_of(wanted, "parameter"), count_of(given, "time"))};
}

}  // namespace ep::lookup
