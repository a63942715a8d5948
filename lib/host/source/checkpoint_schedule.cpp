#include "host/source/checkpoint_schedule.hpp"

#include <algorithm>

namespace ep::source {

bool CheckpointSchedule::tick(ProcessingTime now) {
  if (ticks_owed_ > 0) --ticks_owed_;
  return now >= (ticks_owed_ > 0 ? due_ + kLongestDeferral : due_);
}

// Sources that meet downstream wait there for each other's checkpoints, so each keeps to a fixed schedule and
// makes up for delays, or they would drift apart for ever. It leaves time for events, however slow the disk.
void CheckpointSchedule::on_checkpoint(ProcessingTime now) {
  ticks_owed_ = may_defer_ ? kTicksPerCheckpoint : 0;
  scheduled_ += interval_;
  due_ = std::max(scheduled_, now + interval_ / 2);
}

}  // namespace ep::source
