#include "connect/source/liveness.hpp"

#include <algorithm>

namespace ep::source {
namespace {

constexpr Duration kBetweenIdleRecords = std::chrono::milliseconds{150};
constexpr ProcessingTime kNever{kEndOfTime.time_since_epoch()};

}  // namespace

void Liveness::on_event(Lane lane, std::optional<EventTime> produced) {
  lanes_.wake(lane);
  // The next tick brings it down to the time when the event was read.
  const ProcessingTime time = produced ? ProcessingTime{produced->time_since_epoch()} : kNever;
  last_produced_ = std::max(last_produced_.value_or(time), time);
}

void Liveness::tick(ProcessingTime now) {
  // A longer gap was spent blocked on the output, and says nothing about the input.
  const Duration elapsed = std::min(now - now_, 2 * kTick);
  now_ = now;
  lanes_.pass_time(elapsed, idle_);
  if (last_produced_) last_produced_ = std::min(*last_produced_, now);
}

std::optional<EventTime> Liveness::take_idle_time() {
  if (!lateness_ || !lanes_.are_all_idle()) return std::nullopt;
  if (last_idle_record_ && now_ - *last_idle_record_ < kBetweenIdleRecords) return std::nullopt;
  last_idle_record_ = now_;
  const EventTime watermark = lanes_.watermark();
  if (!last_produced_ || watermark == kBeginningOfTime) {
    return EventTime{now_.time_since_epoch()} - *lateness_;
  }
  return watermark + (now_ - *last_produced_);
}

}  // namespace ep::source
