#include "operators/window/schedule.hpp"

#include <algorithm>

namespace ep::window {

Schedule Schedule::tumbling(const Grid& windows) { return Schedule{windows}; }

Schedule Schedule::hopping(Grid starts, Duration length) {
  if (is_multiple(length, kDay)) starts.follow_every_jump();
  Schedule schedule{starts};
  schedule.hop_length_ = length;
  return schedule;
}

Schedule Schedule::cumulating(const Grid& periods, Length step) {
  Schedule schedule{periods.subdivided(step)};
  schedule.periods_ = periods;
  return schedule;
}

void Schedule::move_to(EventTime time) {
  std::swap(recent_, previous_);
  if (recent_.valid.contains(time)) return;
  const std::int64_t number = steps_.number_at(time);
  const Window step = steps_.window(number);
  recent_ = {number, number, step.end, step};
  if (periods_) recent_.last = steps_.number_at(periods_->window_at(step.start).end - Duration{1});
  if (!hop_length_) return;
  const std::int64_t ended = steps_.last_reached(time, *hop_length_);
  recent_.first = ended + 1;
  recent_.first_end = steps_.boundary(ended + 1, *hop_length_);
  recent_.valid = {std::max(step.start, steps_.boundary(ended, *hop_length_)),
                   std::min(step.end, recent_.first_end)};
}

Window Schedule::window(std::int64_t number) {
  auto& [known_number, window] = known_[static_cast<std::uint64_t>(number) % known_.size()];
  if (known_number == number) return window;
  known_number = number;
  window = steps_.window(number);
  if (hop_length_) window.end = steps_.boundary(number, *hop_length_);
  // Where the clock jumps, a period may begin inside a step. That step belongs to the period before.
  if (periods_) window.start = steps_.window_at(periods_->window_at(window.start).start - Duration{1}).end;
  return window;
}

std::int64_t Schedule::after(std::int64_t number) {
  return hop_length_ ? number + 1 : place(window(number).end).first;
}

}  // namespace ep::window
