// What the tests of the operators share.
#pragma once

#include <string>
#include <vector>

#include "functions/library.hpp"
#include "sql/language.hpp"
#include "support/catch.hpp"
#include "support/operator_harness.hpp"

namespace ep::test {

using Lines = std::vector<std::string>;

inline sql::Language language() { return functions::standard_language(); }

}  // namespace ep::test
