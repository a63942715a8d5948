#include "connect/source/idle_clock.hpp"

#include <algorithm>

namespace ep::source {
namespace {

constexpr Duration kBetweenIdleRecords = std::chrono::milliseconds{150};
// A pass visits every split, so a busy source must not make one for each block of events.
constexpr Duration kBetweenPasses = std::chrono::milliseconds{20};
constexpr ProcessingTime kNever{kEndOfTime.time_since_epoch()};

}  // namespace

void IdleClock::on_event(SplitId split, std::optional<EventTime> produced) {
  splits_.note_activity(split);
  // Stream processors stamp a message with its event time, so only its arrival shows how long it took.
  // But an old one is somebody's backlog, and says nothing of those to come.
  knows_delay_ =
      !produced || (!splits_[split].is_in_backlog() &&
                    now_.time_since_epoch() - produced->time_since_epoch() <= AdaptiveLateness::kCeiling);
  // The next tick brings kNever down to the time when the event was read.
  ProcessingTime time = knows_delay_ ? kNever : ProcessingTime{produced->time_since_epoch()};
  if (produced && knows_delay_) {
    // One that the limit has waited for may have been held up by an outage, which is over now.
    if (*produced < splits_.limit()) {
      usual_delay_ = now_.time_since_epoch() - produced->time_since_epoch();
    } else {
      time = ProcessingTime{produced->time_since_epoch()} + usual_delay_;
    }
  }
  last_produced_ = std::max(last_produced_.value_or(time), time);
}

Duration IdleClock::tick(ProcessingTime now) {
  now_ = now;
  if (last_produced_) last_produced_ = std::min(*last_produced_, now);
  if (now - last_pass_ < kBetweenPasses) return {};
  // A longer gap was spent blocked on the output, and says nothing about the input.
  const Duration elapsed = std::min(now - std::exchange(last_pass_, now), 2 * kTick);
  splits_.pass_time(elapsed, idle_);
  return elapsed;
}

std::optional<EventTime> IdleClock::take_idle_time(EventTime wall) {
  if (!splits_.lateness() || !splits_.are_all_idle()) return std::nullopt;
  if (last_idle_record_ && now_ - *last_idle_record_ < kBetweenIdleRecords) return std::nullopt;
  last_idle_record_ = now_;
  EventTime time = wall - *splits_.lateness();
  if (!knows_delay_ && splits_.is_adaptive()) time = std::min(time, wall - kLiveLateness - kDelayOfResults);
  if (last_produced_ && splits_.watermark() != kBeginningOfTime) {
    const EventTime moved_on = splits_.unclamped_watermark() + (now_ - *last_produced_);
    // With a high --max-ahead, the events themselves may be past the wall clock.
    time = std::max(splits_.watermark(), splits_.watermark() > wall ? moved_on : std::min(time, moved_on));
  }
  time = std::min({time, splits_.present(), std::max(splits_.limit(), kFirstTime)});
  splits_.note_idle_record(time);
  return time;
}

}  // namespace ep::source
