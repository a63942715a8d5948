// Finds the mistakes that show before any input is read. Each function throws Diagnostic.
#pragma once

#include <string>

#include "sql/compiler/evaluator.hpp"
#include "sql/compiler/registry.hpp"

namespace ep::sql {

// The function that a call names, if it takes that many arguments.
const Function& check_function(const Registry& registry, const Node& call);

// Checks the number of a call's arguments.
void check_count(const Function& function, const Node& call);

// Standard SQL puts a name in double quotes, where ep sees a string. So it is a mistake if `constant`, which
// is tested against other constants only, holds such a string.
void refuse_quoted_name(const Node& constant, const Site& site);

// Checks the operands against the parameters, converts those that are constant, and sets the call's type.
void check_types(Call& call);

// `wanted` is what the place of `operand` needs, and `purpose` names that place: "a condition".
void check_type(const Operand& operand, Type wanted, std::string_view purpose);

// "length must be an integer, not a string".
std::string describe_wrong_argument(const Parameter& parameter, Type found);

}  // namespace ep::sql
