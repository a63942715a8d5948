// How much a condition on earlier events costs depends on the data, so it cannot be refused beforehand. This
// watches the work that it causes, and names a key that slows the run down.
#pragma once

#include <optional>
#include <string>

#include "operators/detect/matcher/context.hpp"

namespace ep::detect {

class CostWatch {
 public:
  // For one event.
  struct Work {
    std::size_t evaluations = 0;    // See Conditions::take_evaluations().
    std::size_t tested_starts = 0;  // See Matcher::take_tested_starts().
  };

  struct Problem {
    std::string text;  // It follows the name of the key.
    bool is_fatal = false;
  };

  // `conditions` must outlive this object. `scale` is Matcher::Thresholds::combinations.
  CostWatch(const pattern::Conditions& conditions, std::size_t scale)
      : conditions_(conditions), scale_(scale) {}

  // Call this after each event, with the state of its key. Only the first problem that is not fatal is
  // returned.
  std::optional<Problem> check(Work work, const pattern::KeyState& state);
  // A line about the limit on an aggregate that every partial match must carry, or nothing.
  std::string explain() const;

 private:
  std::size_t most_aggregated_runs() const;
  std::string_view advice() const;

  const pattern::Conditions& conditions_;
  std::size_t scale_;
  // The work beyond an allowance for each event. One long search is harmless, but not one for every event.
  std::size_t excess_work_ = 0;
  std::size_t excess_starts_ = 0;
  bool has_warned_ = false;
};

}  // namespace ep::detect
