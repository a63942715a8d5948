#include "connect/source/lanes.hpp"

namespace ep::source {

Lane Lanes::add() {
  lanes_.emplace_back();
  return settled().add();
}

void Lanes::finish(Lane lane) { settled().end(lane); }

void Lanes::hold_at(Lane lane) {
  const Lane stand_in = add();
  raise(stand_in, lanes_[lane].mark);
}

void Lanes::take_watermark(Lane lane, EventTime time) {
  newest_ = std::max(newest_, time);
  raise(lane, time);
}

Watermarks& Lanes::settled() {
  for (const Lane lane : moved_) {
    marks_.advance(lane, lanes_[lane].mark);
    lanes_[lane].moved = false;
  }
  moved_.clear();
  return marks_;
}

void Lanes::pass_time(Duration elapsed, Duration idle) {
  // Waking comes first, so that the watermark does not slip past a lane that has fallen behind.
  for (Lane lane = 0; lane < lanes_.size(); ++lane) {
    State& state = lanes_[lane];
    // Time behind or cut off counts against the quiet, so that after an outage producers have time to come
    // back.
    const Duration quiet = state.quiet ? *state.quiet + (state.caught_up ? elapsed : -elapsed) : Duration{};
    state.quiet = std::clamp(quiet, Duration{}, idle);
    if (!state.caught_up) settled().wake(lane);
  }
  for (Lane lane = 0; lane < lanes_.size(); ++lane) {
    if (lanes_[lane].caught_up && lanes_[lane].quiet >= idle) settled().set_idle(lane);
  }
}

bool Lanes::are_all_idle() const {
  bool any = false;
  for (Lane lane = 0; lane < lanes_.size(); ++lane) {
    if (marks_.has_ended(lane)) continue;
    if (!marks_.is_idle(lane) || !lanes_[lane].caught_up) return false;
    any = true;
  }
  return any;
}

void Lanes::save(StateWriter& out) {
  settled().save(out);
  out.time(newest_);
}

void Lanes::restore(StateReader& in) {
  marks_.restore(in);
  newest_ = in.time();
  for (Lane lane = 0; lane < marks_.size(); ++lane) {
    lanes_.push_back({.mark = marks_.of(lane)});
    highest_ = std::max(highest_, marks_.of(lane));
    marks_.wake(lane);
  }
}

}  // namespace ep::source
