// The lateness of a live source that was given no --lateness. It follows the disorder of recent events.
#pragma once

#include <array>
#include <cstdint>

#include "connect/source/options.hpp"
#include "core/base/state.hpp"

namespace ep::source {

class AdaptiveLateness {
 public:
  static constexpr Duration kCeiling = std::chrono::minutes{5};

  explicit AdaptiveLateness(Duration least = kLiveLateness) : least_(least), value_(least) {}

  Duration value() const { return value_; }
  // The disorder that value() is meant to cover.
  Duration disorder() const;

  // An event was `lag` behind the newest. One past the ceiling is ignored, since no lateness would save it.
  void add_lag(Duration lag) {
    if (lag > periods_[0].second && lag <= kCeiling) record(lag);
  }
  // Call for each event, with the newest time so far. Old disorder is forgotten as time and events go by.
  void count_event(EventTime newest) {
    if (++events_ >= kEventsPerPeriod && newest >= period_end_) start_period(newest);
  }

  void save(StateWriter& out) const;
  void restore(StateReader& in);

 private:
  static constexpr std::uint64_t kEventsPerPeriod = 1000;

  // The two greatest lags. Only the second counts, so that one stray event changes nothing.
  struct Period {
    Duration greatest{};
    Duration second{};
  };

  void record(Duration lag);
  void start_period(EventTime newest);
  void choose_value();

  std::array<Period, 2> periods_;  // The current one and the one before.
  EventTime period_end_ = kBeginningOfTime;
  std::uint64_t events_ = 0;
  Duration least_;
  Duration value_;
};

}  // namespace ep::source
