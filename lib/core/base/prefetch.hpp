// Asks the processor to load memory that will be needed soon. The address need not be valid.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace ep {

template <typename T>
void prefetch(const T* object) {
  constexpr std::size_t kCacheLine = 64;
  const auto address = reinterpret_cast<std::uintptr_t>(object);
  for (std::size_t offset = 0; offset < sizeof(T) + kCacheLine - alignof(T); offset += kCacheLine) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): arithmetic on a null pointer would be undefined.
    __builtin_prefetch(reinterpret_cast<const void*>(address + std::min(offset, sizeof(T) - 1)));
  }
  // Without this, GCC finds that a function which only prefetches has no effect, and drops the calls to it.
  asm volatile("");
}

}  // namespace ep
