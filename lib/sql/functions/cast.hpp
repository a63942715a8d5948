// The rules of CAST.
#pragma once

#include <optional>

#include "sql/compiler/function.hpp"
#include "sql/compiler/syntax.hpp"

namespace ep::functions {

// Returns nothing if `value`, which may be a kJson, has no counterpart of that type.
std::optional<Value> cast(Value value, const sql::DeclaredType& target, sql::Workspace& workspace);

// Whether cast() can succeed for some value of `type`.
bool may_cast(Type type, Type target);

}  // namespace ep::functions
