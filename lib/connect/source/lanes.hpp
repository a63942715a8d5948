// A source's watermark: one for each lane, and the least of those that are neither idle nor finished.
#pragma once

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "connect/source/feed.hpp"
#include "core/engine/watermarks.hpp"

namespace ep::source {

class Lanes {
 public:
  // Without a `lateness`, events move no watermark, and only promises do.
  explicit Lanes(std::optional<Duration> lateness) : lateness_(lateness) {}

  Lane add();
  void finish(Lane lane);
  // The rest of the lane's events are missing, so the watermark never passes where it is now, finished or
  // not.
  void hold_at(Lane lane);
  // A lane that has fallen behind holds the watermark back at once, before other lanes' events can move it.
  void set_caught_up(Lane lane, bool caught_up) {
    lanes_[lane].caught_up = caught_up;
    if (!caught_up && marks_.is_idle(lane)) settled().wake(lane);
  }

  // The lane has had an event, whatever its time.
  void wake(Lane lane) {
    lanes_[lane].quiet.reset();
    if (marks_.is_idle(lane)) settled().wake(lane);
  }
  void observe(Lane lane, EventTime time) {
    raise_to(newest_, time);
    if (lateness_) raise(lane, time - *lateness_);
  }
  // Its next events are no older than `time`, so it is as far as it will be once it has had one.
  void promise(Lane lane, EventTime time) { raise(lane, time - lateness_.value_or(Duration{})); }
  // A watermark in a saved stream, which may lie beyond its events.
  void take_watermark(Lane lane, EventTime time);

  // Never decreases, and is never past the newest event: a promise may rest on a record that is then
  // rejected.
  EventTime watermark() { return std::min(settled().combined(), newest_); }
  // Most events are told not to be late without working out the watermark.
  bool is_late(EventTime time) { return has_passed(highest_, time) && has_passed(watermark(), time); }
  EventTime newest() const { return newest_; }
  std::size_t size() const { return lanes_.size(); }

  // `elapsed` has gone by with the source ready to read. Lanes that have been quiet for `idle` become idle.
  void pass_time(Duration elapsed, Duration idle);
  bool are_all_idle() const;

  void save(StateWriter& out);
  void restore(StateReader& in);

 private:
  struct State {
    EventTime mark = kBeginningOfTime;
    std::optional<Duration> quiet = Duration{};  // Nothing if it has had an event since time last passed.
    bool caught_up = false;
    bool moved = false;
  };

  // Combining takes time for each lane, so it waits until the result is wanted.
  void raise(Lane lane, EventTime mark) {
    State& state = lanes_[lane];
    raise_to(state.mark, mark);
    raise_to(highest_, mark);
    if (!std::exchange(state.moved, true)) moved_.push_back(lane);
  }
  Watermarks& settled();

  std::optional<Duration> lateness_;
  std::vector<State> lanes_;
  std::vector<Lane> moved_;
  Watermarks marks_;
  EventTime newest_ = kBeginningOfTime;
  EventTime highest_ = kBeginningOfTime;  // Of any lane.
};

}  // namespace ep::source
