// Bounds for an aggregate over the events from some start up to the newest, when it is known only that the
// start lies in a certain stretch of them.
#pragma once

#include <limits>
#include <string_view>

#include "operators/detect/pattern/interval.hpp"

namespace ep::pattern {

// What is kept of the values of a stretch of events. A *tail* is any last part of it, even an empty one.
struct Figures {
  static constexpr double kInfinite = std::numeric_limits<double>::infinity();

  static Figures of(double value);
  // For a value that a double cannot stand for.
  static Figures unknown() { return {.count = 1, .magnitude = kInfinite}; }
  Figures followed_by(const Figures& later) const;

  double count = 0;
  double sum = 0;
  double magnitude = 0;           // The sum of the absolute values, which bounds the rounding error.
  double squared_deviations = 0;  // From the mean.
  double least = kInfinite;
  double greatest = -kInfinite;
  double least_tail_sum = 0;
  double greatest_tail_sum = 0;
  double first = 0;
};

// Bounds an aggregate over any tail of `stretch` together with all of `rest`. Both have a finite magnitude.
using TailBounds = Interval (*)(const Figures& stretch, const Figures& rest);

// Null if there are none for the aggregate of that name.
TailBounds find_tail_bounds(std::string_view aggregate);

}  // namespace ep::pattern
