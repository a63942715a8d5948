// How far the watermark of an incremental run may go. Such a run ends, but its topic goes on, and the events
// that the next run will read must not be late.
#pragma once

#include <algorithm>
#include <optional>

#include "connect/source/feed.hpp"
#include "connect/source/options.hpp"

namespace ep::source {

class WatermarkCeiling {
 public:
  explicit WatermarkCeiling(Lateness lateness, Duration least = kLiveLateness)
      : lateness_(lateness), least_(least) {}

  // `produced` is the message's timestamp, or else the time when it was read.
  void observe(EventTime time, EventTime produced);
  // A partition has been read to the end of the run, and `newest` is its newest time.
  void note_end_of_split(EventTime newest, EventTime now);
  // See FeedListener.
  void hide_from(EventTime time) { hidden_from_ = std::min(hidden_from_, time); }
  EventTime hidden_from() const { return hidden_from_; }
  // For a run that reads up to `end`, and has all that was produced before `now` and lies within that.
  EventTime value(const Feed::End& end, EventTime now) const;
  // The run's last watermark. Like that of a file it is just past the newest event at most, unless the user
  // has named the time at which to end.
  EventTime last_watermark(const Feed::End& end, EventTime now) const;

  void save(StateWriter& out) const;
  void restore(StateReader& in);

 private:
  Lateness lateness_;
  Duration least_;  // How far to stay behind the clock, if no lateness is given.
  EventTime newest_ = kBeginningOfTime;
  EventTime last_produced_ = kBeginningOfTime;
  Duration disorder_{};
  bool is_first_run_ = true;
  EventTime hidden_from_ = kEndOfTime;
  EventTime slowest_ = kEndOfTime;  // See note_end_of_split().
};

}  // namespace ep::source
