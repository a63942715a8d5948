// Finds the commas between the items of one object or array, in text that was validated before.
#pragma once

#include "core/json/windows.hpp"

namespace ep::json {

class CommaFinder {
 public:
  // Give it each window of the container in turn. `wanted` leaves out the container's own two brackets, and
  // whatever follows it.
  template <typename Vector>
  [[gnu::always_inline]] Mask commas(const Window<Vector>& window, Mask wanted) {
    const Mask outside = wanted & ~strings_.next(window).inside;
    const Mask opening = window.bracket('{') & outside;
    Mask nested = all_if(depth_ != 0);
    for (Mask rest = opening | (window.bracket('}') & outside); rest != 0; rest &= rest - 1) {
      const Mask bit = lowest_bit(rest);
      const bool opens = (opening & bit) != 0;
      // Nesting begins or ends here if the depth on the bracket's outer side is 0.
      const std::ptrdiff_t outer_depth = depth_ - 1 + opens;
      nested ^= -bit & all_if(outer_depth == 0);
      depth_ = outer_depth + opens;
    }
    return window.equal(',') & outside & ~nested;
  }

  // Whether every bracket was closed. Call it after the last window.
  bool balanced() const { return depth_ == 0; }

 private:
  StringTracker strings_;
  std::ptrdiff_t depth_ = 0;
};

}  // namespace ep::json
