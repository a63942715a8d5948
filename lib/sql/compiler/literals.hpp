// Numbers, strings, times and intervals, as an expression writes them.
#pragma once

#include <optional>

#include "sql/compiler/lexer.hpp"
#include "sql/value/stored_value.hpp"

namespace ep::sql {

// Takes a literal, if one starts here. A minus sign before a number belongs to it.
std::optional<StoredValue> accept_literal(Tokens& tokens);

}  // namespace ep::sql
