// Lets event time move on with the wall clock while a live source is quiet. It is told the time, and reads no
// clock.
#pragma once

#include <optional>

#include "connect/source/split_watermarks.hpp"

namespace ep::source {

class IdleClock {
 public:
  // tick() is to be called at least this often, unless the source is blocked.
  static constexpr Duration kTick = std::chrono::milliseconds{100};

  IdleClock(SplitWatermarks& splits, Duration idle, ProcessingTime now)
      : splits_(splits), idle_(idle), now_(now), last_pass_(now) {}

  // `produced` is the Kafka timestamp.
  void on_event(SplitId split, std::optional<EventTime> produced);

  // Returns how much of the time since the last call the source was ready to read.
  Duration tick(ProcessingTime now);
  // The time for an idle record, if one is due at the last tick. Ask only when there is nothing to read.
  std::optional<EventTime> take_idle_time(EventTime wall);

  void save(StateWriter& out) const { out.optional_time(last_produced_); }
  void restore(StateReader& in) { last_produced_ = in.optional_time<ProcessingTime>(); }

 private:
  SplitWatermarks& splits_;
  Duration idle_;
  ProcessingTime now_;
  ProcessingTime last_pass_;
  std::optional<ProcessingTime> last_produced_;
  std::optional<ProcessingTime> last_idle_record_;
  bool knows_delay_ = false;  // From an event's time to its arrival.
  Duration usual_delay_{};
};

}  // namespace ep::source
