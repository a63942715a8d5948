// Runs a test case with this processor's best vector code, and again with the code for any processor.
#pragma once

#include "core/base/instructions.hpp"
#include "support/catch.hpp"

namespace ep::test {

inline simd::Instructions each_instruction_set() {
  return GENERATE(simd::best_instructions(), simd::Instructions::kPortable);
}

}  // namespace ep::test
