// The names of types, as they follow AS in a CAST.
#pragma once

#include "sql/compiler/lexer.hpp"
#include "sql/compiler/syntax.hpp"

namespace ep::sql {

DeclaredType expect_type(Tokens& tokens);

}  // namespace ep::sql
