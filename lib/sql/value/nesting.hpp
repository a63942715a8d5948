// Bounds the recursion of the functions that walk into arrays and objects.
#pragma once

#include <string>

#include "core/base/error.hpp"

namespace ep {

inline constexpr int kMaxValueNesting = 2000;

// A recursive function keeps one of these on its stack. It throws RecordError past the limit.
class NestingGuard {
 public:
  NestingGuard() {
    if (depth_ == kMaxValueNesting) {
      throw RecordError{"a value is nested more than " + std::to_string(kMaxValueNesting) + " levels deep"};
    }
    ++depth_;
  }
  NestingGuard(const NestingGuard&) = delete;
  NestingGuard& operator=(const NestingGuard&) = delete;
  ~NestingGuard() { --depth_; }

 private:
  static inline thread_local int depth_ = 0;
};

}  // namespace ep
