// The wall clock's say in the event time of a live source: idleness, and events from the future. It is told
// the time, and reads no clock.
#pragma once

#include <optional>

#include "connect/source/lanes.hpp"
#include "connect/source/options.hpp"

namespace ep::source {

class Liveness {
 public:
  // tick() is to be called at least this often, unless the source is blocked.
  static constexpr Duration kTick = std::chrono::milliseconds{100};

  Liveness(Lanes& lanes, const Timing& timing, std::optional<Duration> lateness, ProcessingTime now)
      : lanes_(lanes), idle_(timing.idle), max_ahead_(timing.max_ahead), lateness_(lateness), now_(now) {}

  // `produced` is the Kafka timestamp.
  void on_event(Lane lane, std::optional<EventTime> produced);
  bool is_too_far_ahead(EventTime time, ProcessingTime now) const {
    return time.time_since_epoch() > now.time_since_epoch() + max_ahead_;
  }

  void tick(ProcessingTime now);
  // The time for an idle record, if one is due at the last tick. Ask only when there is nothing to read.
  std::optional<EventTime> take_idle_time();

  void save(StateWriter& out) const { out.optional_time(last_produced_); }
  void restore(StateReader& in) { last_produced_ = in.optional_time<ProcessingTime>(); }

 private:
  Lanes& lanes_;
  Duration idle_;
  Duration max_ahead_;
  std::optional<Duration> lateness_;
  ProcessingTime now_;
  std::optional<ProcessingTime> last_produced_;
  std::optional<ProcessingTime> last_idle_record_;
};

}  // namespace ep::source
