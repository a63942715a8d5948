// The members of objects, rows and maps.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "sql/value/value.hpp"

namespace ep {

// ROW(a, b) has the fields EXPR$0 and EXPR$1, and meets other rows by position rather than by name.
inline constexpr std::string_view kUnnamedFieldPrefix = "EXPR$";
bool is_unnamed_row(Value value);

// The value of the member called `name` in an object, a ROW or a MAP. NULL for anything else.
Value member_of(Value value, std::string_view name);
// The value at a path of names, which may also lead through dotted keys: see core/json/dotted_keys.hpp.
Value member_at(Value value, std::span<const std::string> names);

}  // namespace ep
