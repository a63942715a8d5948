// What is known of the values that --where compares, for one event or for many. It lets a search rule out
// whole runs of events without testing them.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <limits>

namespace ep::join {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

// Both ends are included. By default nothing is known.
struct Interval {
  double low = -kInfinity;
  double high = kInfinity;
};

// So many comparisons are tracked, which is enough for a BETWEEN.
inline constexpr std::size_t kTrackedComparisons = 2;

struct Bounds {
  std::array<Interval, kTrackedComparisons> values;

  // The bounds of no event at all, and of one that cannot have a partner.
  static Bounds none() {
    Bounds bounds;
    bounds.values.fill({kInfinity, -kInfinity});
    return bounds;
  }
  bool is_none() const { return values[0].low > values[0].high; }

  void include(const Bounds& more) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      values[i] = {std::min(values[i].low, more.values[i].low),
                   std::max(values[i].high, more.values[i].high)};
    }
  }
};

}  // namespace ep::join
