// How much a condition on earlier events costs depends on the data, so it cannot be refused beforehand. This
// watches the work that it causes, and names a key that slows the run down.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "operators/detect/matcher/context.hpp"

namespace ep::detect {

class CostWatch {
 public:
  // About a third of a millisecond.
  static constexpr std::uint64_t kDefaultMaxTests = 2000;

  enum class After { kEvent, kTimer, kPartOfStep };

  struct Problem {
    std::string text;  // It follows the name of the key.
    bool is_fatal = false;
  };

  // `conditions` must outlive this object. `max_tests` is what the average event may need.
  CostWatch(const pattern::Conditions& conditions, std::uint64_t max_tests, bool lays_out_every_match)
      : conditions_(conditions), max_tests_(max_tests), lays_out_every_match_(lays_out_every_match) {}

  // A live detector that is slow still raises its alerts. One that fails raises none, and a flood of events
  // under one key would be enough to stop it.
  void never_fail() { may_fail_ = false; }

  // Call this with Conditions::take_tests() and the state of its key. Only the first problem
  // that is not fatal is returned.
  std::optional<Problem> check(After after, std::uint64_t tests, const pattern::KeyState& state);

 private:
  std::string describe(std::uint64_t tests, const pattern::KeyState& state) const;
  std::string_view advice() const;

  const pattern::Conditions& conditions_;
  std::uint64_t max_tests_;
  bool lays_out_every_match_;
  // The tests beyond an allowance for each event. One long search is harmless, but not one for every event.
  std::uint64_t beyond_slow_ = 0;
  std::uint64_t beyond_limit_ = 0;
  bool may_fail_ = true;
  bool has_warned_ = false;
};

}  // namespace ep::detect
