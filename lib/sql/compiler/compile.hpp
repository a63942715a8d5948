// From a tree to evaluators: resolves names, checks each call, and folds constants.
#pragma once

#include "sql/compiler/evaluator.hpp"
#include "sql/compiler/expression.hpp"

namespace ep::sql {

// `bindings` may be null. Throws Diagnostic.
Operand compile(const Node& root, const Registry& registry, json::Projection& projection, Bindings* bindings,
                Shared& shared);

}  // namespace ep::sql
