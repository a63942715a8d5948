// What the tests of the operators share.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sql/compiler/language.hpp"
#include "sql/functions/library.hpp"
#include "support/catch.hpp"
#include "support/operator_harness.hpp"

namespace ep::test {

using Lines = std::vector<std::string>;

inline sql::Language language() { return functions::standard_language(); }

inline std::string saved_state(const Operator& op) {
  StateWriter out;
  op.save(out);
  return std::string{out.bytes()};
}

inline void restore_state(Operator& op, std::string_view state) {
  StateReader in{state};
  op.restore(in);
  REQUIRE(in.at_end());
}

}  // namespace ep::test
