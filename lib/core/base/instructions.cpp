#include "core/base/instructions.hpp"

namespace ep::simd {

Instructions best_instructions() {
#if defined(__x86_64__)
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2") &&
      __builtin_cpu_supports("pclmul")) {
    return Instructions::kAvx2;
  }
#endif
  return Instructions::kPortable;
}

}  // namespace ep::simd
