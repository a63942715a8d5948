// The IN operator.
#pragma once

#include <memory>

#include "sql/compiler/evaluator.hpp"

namespace ep::functions {

// For `a IN (b, ...)`: a hash look-up if the list is constant.
std::unique_ptr<sql::Evaluator> specialize_membership(sql::Call& call);

}  // namespace ep::functions
