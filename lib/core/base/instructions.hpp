// Which vector instructions to use. The build assumes only those that every machine of its architecture has.
#pragma once

namespace ep::simd {

// Tests ask for the code that a lesser processor would run.
enum class Instructions { kPortable, kAvx2 };

// The most that this processor has.
Instructions best_instructions();

}  // namespace ep::simd
