// Writes a source's events and places its watermarks among them. Also does --sort and --speed.
#pragma once

#include <optional>

#include "connect/source/options.hpp"
#include "connect/source/split_watermarks.hpp"
#include "host/run/runtime.hpp"
#include "host/source/reorder_buffer.hpp"

namespace ep::source {

class Emitter {
 public:
  Emitter(run::Runtime& out, SplitWatermarks& splits, const Timing& timing)
      : out_(out), splits_(splits), sort_(timing.sort), speed_(timing.speed) {}

  // Once `splits` has observed it. Throws UsageError if it lacks a time that is needed.
  void event(const Event& event);
  // Writes the watermark, if it has moved.
  void watermark();
  void idle(EventTime time);
  // Writes the events that --sort holds, without moving the watermark for it.
  void release_all();
  // The input is exhausted: writes all, and a watermark at the newest event time.
  void complete(EventTime newest);

  // Whether every event has been written that was given by the time when held_until() was `time`.
  EventTime held_until() const { return held_.empty() ? kBeginningOfTime : held_until_; }
  bool has_written(EventTime time) const { return held_.empty() || has_passed(written_, time); }

  void save(StateWriter& out) const;
  void restore(StateReader& in);

 private:
  bool is_due(const Event& event);
  void release(EventTime until, EventTime watermark);
  void write(const Event& event);
  void write_watermark(EventTime time);
  void keep_pace(EventTime time, EventTime watermark);
  void wait_for(EventTime time);

  run::Runtime& out_;
  SplitWatermarks& splits_;
  EventTime written_ = kBeginningOfTime;
  std::uint64_t bytes_since_watermark_ = 0;
  bool warned_of_late_ = false;
  bool ends_with_watermark_ = false;

  bool sort_;
  ReorderBuffer<StoredEvent> held_;
  EventTime held_until_ = kBeginningOfTime;

  struct Pace {
    EventTime first;
    ProcessingTime began;
    EventTime reached;
  };
  std::optional<double> speed_;
  std::optional<Pace> pace_;
};

}  // namespace ep::source
