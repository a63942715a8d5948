// The inner loop of a Projection, compiled once for each set of instructions.
#pragma once

#include <span>
#include <string_view>

#include "json/projection.hpp"

namespace ep::json {

// Most unwanted keys are dismissed by their first byte.
constexpr std::uint64_t initial_bit(char first) { return std::uint64_t{1} << (first & 63); }

// Both fill `values` from slot 1 on, for an `object` that starts and ends with a brace. False means that it
// is malformed or, from check(), perhaps only too deep.
struct Extractor {
  using Nodes = std::span<const Projection::Node>;

  bool (*skim)(Nodes nodes, std::string_view object, std::string_view* values);
  bool (*check)(Nodes nodes, std::string_view object, std::string_view* values, std::size_t max_depth,
                bool& may_have_reserved_key);
};

const Extractor& extractor_for(Projection::Instructions instructions);

}  // namespace ep::json
