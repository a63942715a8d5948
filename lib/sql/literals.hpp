// The parts of the grammar that hold no expressions: literals and units of time.
#pragma once

#include <optional>
#include <string_view>
#include <utility>

#include "sql/lexer.hpp"
#include "value/stored_value.hpp"

namespace ep::sql {

// Takes a literal, if one starts here. A minus sign before a number belongs to it.
std::optional<StoredValue> accept_literal(Tokens& tokens);

// Takes a unit of time in any of its spellings, and gives the usual one.
std::string_view expect_unit(Tokens& tokens);

int expect_size(Tokens& tokens, int least, int most);
// The same in parentheses, if they are there.
std::optional<int> accept_size(Tokens& tokens, int least, int most);

// Takes "DAY" or "DAY(3) TO SECOND", and gives the first and the last unit.
std::pair<std::string_view, std::string_view> expect_interval_units(Tokens& tokens);
Type interval_type(std::string_view unit);

}  // namespace ep::sql
