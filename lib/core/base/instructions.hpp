// Which vector instructions to use. The build assumes only those that every machine of its architecture has.
#pragma once

namespace ep::simd {

// Tests ask for kPortable to run the code that older processors get.
enum class Instructions { kPortable, kAvx2 };

// The fastest set that this processor has.
Instructions best_instructions();

}  // namespace ep::simd
