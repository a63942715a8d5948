#include "operators/common/clocked.hpp"

#include <algorithm>

namespace ep::operators {

void ClockedOperator::on_start(const StreamInfo& info, Output& /*out*/) {
  if (clock_ == Clock::kAutomatic && info.live) clock_ = Clock::kWall;
}

void ClockedOperator::on_event(const Event& event, ProcessingTime now, Output& out) {
  // Once the event clock runs, an event without a time leaves it where it is.
  const bool clock_runs = now_.time_since_epoch() > kBeginningOfTime.time_since_epoch();
  advance(clock_ == Clock::kEvent && !clock_runs ? required_time(event) : event.time, now, out);
  process(event, out);
  fire_due_timers(out);
  // Only once it is wholly free, or there could be a watermark for every event.
  if (passed_ < received_ && received_ <= oldest_held()) pass_watermark(out);
}

void ClockedOperator::on_watermark(Mark mark, ProcessingTime now, Output& out) {
  advance(mark.time, now, out);
  received_ = std::max(received_, mark.time);
  pass_watermark(out);
}

void ClockedOperator::on_idle(Mark mark, ProcessingTime now, Output& out) {
  advance(mark.time, now, out);
  pass_watermark(out);
  // An idle record would tell the reader not to wait for us. Another will come.
  if (oldest_held() == kEndOfTime) out.idle(mark.time);
}

std::optional<ProcessingTime> ClockedOperator::deadline() const {
  if (clock_ != Clock::kWall || next_timer() == kNever) return std::nullopt;
  return ProcessingTime{next_timer().time_since_epoch()};
}

void ClockedOperator::on_timer(ProcessingTime now, Output& out) {
  advance(std::nullopt, now, out);
  pass_watermark(out);
}

void ClockedOperator::on_end(Ending ending, Output& out) {
  finish(ending, out);
  if (ending != Ending::kCut) pass_watermark(out);
}

inline void ClockedOperator::advance(std::optional<EventTime> event_time, ProcessingTime wall_time,
                                     Output& out) {
  if (clock_ == Clock::kAutomatic) clock_ = event_time ? Clock::kEvent : Clock::kWall;
  if (clock_ == Clock::kWall) {
    raise_to(now_, Instant{wall_time.time_since_epoch()});
  } else if (event_time) {
    raise_to(now_, Instant{event_time->time_since_epoch()});
  }
  fire_due_timers(out);
}

void ClockedOperator::fire_due_timers(Output& out) {
  while (next_timer() <= now_) fire_timer(out);
}

void ClockedOperator::pass_watermark(Output& out) {
  const EventTime time = std::min(received_, oldest_held());
  if (time <= passed_) return;
  passed_ = time;
  out.watermark(time);
}

void ClockedOperator::save(StateWriter& out) const {
  out.number(static_cast<std::uint64_t>(clock_));
  out.time(now_);
  out.time(received_);
  out.time(passed_);
  save_state(out);
}

void ClockedOperator::restore(StateReader& in) {
  clock_ = static_cast<Clock>(in.index(static_cast<std::size_t>(Clock::kEvent) + 1));
  now_ = in.time<Instant>();
  received_ = in.time();
  passed_ = in.time();
  restore_state(in);
}

}  // namespace ep::operators
