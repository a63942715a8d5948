// The general scan of a Projection, for an object of any shape.
#pragma once

#include <span>
#include <string_view>

#include "core/json/projection.hpp"

namespace ep::json {

// Most unwanted keys are dismissed by their first byte.
constexpr std::uint64_t initial_bit(char first) { return std::uint64_t{1} << (first & 63); }

using Nodes = std::span<const Projection::Node>;

// Both fill `values` from slot 1 on, for an `object` that starts and ends with a brace. They return false if
// it is malformed. check_and_extract() also does for one that is nested more than 32 deep.
bool extract(simd::Instructions instructions, Nodes nodes, std::string_view object, std::string_view* values);
bool check_and_extract(simd::Instructions instructions, Nodes nodes, std::string_view object,
                       std::string_view* values, std::size_t max_depth, bool& may_have_reserved_key);

}  // namespace ep::json
