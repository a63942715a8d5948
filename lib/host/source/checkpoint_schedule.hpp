// When a source's next checkpoint is due. It is told the time, and reads no clock.
#pragma once

#include <chrono>

#include "core/base/time.hpp"

namespace ep::source {

class CheckpointSchedule {
 public:
  // A tool that takes longer to save than the interval blocks the source until the next checkpoint is due,
  // and would get hardly an event in between. So a source with a backlog puts one off, for a while, until it
  // has done this many ticks of work.
  static constexpr int kTicksPerCheckpoint = 128;
  static constexpr Duration kLongestDeferral = std::chrono::milliseconds{500};

  // `may_defer` is false for a source that is slow on purpose.
  CheckpointSchedule(Duration interval, bool may_defer, ProcessingTime now)
      : interval_(interval), may_defer_(may_defer), scheduled_(now + interval), due_(scheduled_) {}

  // Makes one due at once, and counts the intervals from there.
  void restart(ProcessingTime now) { due_ = scheduled_ = now; }
  // Call after each block of work. Returns whether to take a checkpoint.
  bool tick(ProcessingTime now);
  // There is nothing to read, and so no reason to put one off.
  void on_caught_up() { ticks_owed_ = 0; }
  // `now` is when it was finished.
  void on_checkpoint(ProcessingTime now);

  // For a source that is caught up.
  ProcessingTime due() const { return due_; }

 private:
  Duration interval_;
  bool may_defer_;
  ProcessingTime scheduled_;
  ProcessingTime due_;
  int ticks_owed_ = 0;
};

}  // namespace ep::source
