// --max-state for state that takes long to measure. Growth is estimated from above, which is cheap, and the
// state is measured only when it may have passed the limit.
#pragma once

#include <algorithm>
#include <cstdint>

namespace ep::operators {

class StateLimit {
 public:
  explicit StateLimit(std::uint64_t limit) : limit_(limit) {}

  // Whether `measure()` is past the limit, now that it has grown by `growth` at most.
  template <typename Measure>
  bool is_exceeded(std::uint64_t growth, Measure measure) {
    if (growth <= allowance_) [[likely]] {
      allowance_ -= growth;
      return false;
    }
    const std::uint64_t used = measure();
    // The lower bound keeps state that hovers just below the limit from being measured at every event.
    allowance_ = std::max(limit_ - std::min(used, limit_), limit_ / 8);
    return used > limit_;
  }

 private:
  std::uint64_t limit_;
  std::uint64_t allowance_ = 0;
};

}  // namespace ep::operators
