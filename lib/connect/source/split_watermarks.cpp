#include "connect/source/split_watermarks.hpp"

namespace ep::source {

SplitWatermarks::SplitWatermarks(Lateness lateness, bool may_be_live, Duration least_adaptive)
    : is_adaptive_(lateness.kind == Lateness::Kind::kUnsaid && may_be_live),
      holds_until_end_(lateness.kind == Lateness::Kind::kAll),
      least_lateness_(is_adaptive_ ? least_adaptive : lateness.duration),
      adaptive_(least_adaptive) {
  if (is_adaptive_ || lateness.kind == Lateness::Kind::kDuration) lateness_ = least_lateness_;
}

SplitId SplitWatermarks::add() {
  splits_.emplace_back();
  all_idle_ = false;
  return updated().add();
}

void SplitWatermarks::finish(SplitId id) {
  if (!splits_[id].interrupted) updated().end(id);
}

// The events that are missing are taken to be as much out of order as those that were read.
void SplitWatermarks::interrupt(SplitId id) {
  hold_forever(id);
  const Split& split = splits_[id];
  if (holds_until_end_ || (lateness_ && !is_adaptive_) || split.newest == kBeginningOfTime) return;
  raise(id, split.newest - std::max(split.disorder, kLiveLateness));
}

void SplitWatermarks::promise(SplitId id, EventTime time) {
  if (!lateness_) return raise(id, time);
  // An event of at least this time is on its way, so the split is as far as it will be once that has come.
  trust(splits_[id], time);
  note_change(id);
}

void SplitWatermarks::limit_backlog(SplitId id, EventTime time) {
  splits_[id].limit = time;
  note_change(id);
}

// The last event of a backlog counts as it would at the end of a file.
void SplitWatermarks::end_backlog(SplitId id) {
  if (!splits_[id].is_in_backlog()) return;
  accept_leap(id);
  limit_backlog(id, kEndOfTime);
}

// An event that leaps ahead by more than the lateness may be a stray, so it counts only if the next event
// leaps too, or if none comes.
void SplitWatermarks::observe_adaptively(Split& split, EventTime time) {
  const std::optional<EventTime> leap = std::exchange(split.leap, std::nullopt);
  const auto is_leap = [&](EventTime other) {
    return other > std::max(split.trusted, reached_) + *lateness_;
  };
  if (leap && is_leap(time)) trust(split, std::min(*leap, time));
  if (leap && !is_leap(*leap)) trust(split, *leap);
  if (is_leap(time)) {
    split.leap = time;
  } else {
    trust(split, time);
  }
  // Events that were held up by an outage, or that the limit waits for, say nothing about the usual disorder.
  if (!frozen_ && time < limit_)
    adaptive_.add_lag(std::max({split.trusted, reached_, leap.value_or(time)}) - time);
  adaptive_.count_event(most_trusted_);
  lateness_ = adaptive_.value();
}

// In a backlog, a split holds the watermark back however seldom it has an event. Live it would have been idle
// by then, and the others would have gone on, so the lateness has to cover how far it is behind them.
void SplitWatermarks::observe_delay(SplitId id, EventTime time, EventTime sent, Duration idle) {
  const std::optional<EventTime> before = std::exchange(splits_[id].sent, sent);
  raise_to(last_sent_, sent);
  if (is_adaptive_ && before && sent - *before >= idle && sent == last_sent_)
    adaptive_.add_lag(std::min(newest_, most_trusted_) - time);
}

void SplitWatermarks::accept_leap(SplitId id) {
  Split& split = splits_[id];
  if (!split.leap) return;
  trust(split, *std::exchange(split.leap, std::nullopt));
  note_change(id);
}

void SplitWatermarks::take_watermark(SplitId id, EventTime time) {
  raise_to(newest_, time);
  raise(id, time);
}

void SplitWatermarks::reopen() {
  marks_ = Watermarks{splits_.size()};
  for (SplitId id = 0; id < splits_.size(); ++id) {
    Split& split = splits_[id];
    if (lateness_ && split.trusted == kBeginningOfTime) trust(split, split.newest);
    note_change(id);
  }
}

void SplitWatermarks::raise(SplitId id, EventTime mark) {
  raise_to(splits_[id].promised, mark);
  raise_to(upper_bound_, mark);
  note_change(id);
}

Watermarks& SplitWatermarks::updated() {
  if (stands_still() || changed_.empty()) return marks_;
  const EventTime before = marks_.combined();
  for (const SplitId id : changed_) {
    Split& split = splits_[id];
    split.changed = false;
    const EventTime mark = lateness_ ? std::min(split.trusted - *lateness_, split.limit) : kBeginningOfTime;
    marks_.advance(id, std::max(mark, split.promised));
  }
  changed_.clear();
  if (is_adaptive_ && marks_.combined() > before) {
    raise_to(reached_, std::min(marks_.combined() + *lateness_, most_trusted_));
  }
  return marks_;
}

void SplitWatermarks::pass_time(Duration elapsed, Duration idle) {
  // The tools downstream hold all that is read while a quiet split holds the watermark back. A backlog is
  // read so fast that a limit in time would not bound that.
  constexpr std::uint64_t kMostBacklogEvents = 100'000;
  const bool is_reading_backlog = has_backlog();
  const auto is_quiet = [&](const Split& split) {
    return split.caught_up && !split.is_in_backlog() && !split.interrupted &&
           (split.quiet >= idle || split.quiet_for_events >= kMostBacklogEvents);
  };
  // Waking comes first, so that the watermark does not slip past a split that has fallen behind.
  for (SplitId id = 0; id < splits_.size(); ++id) {
    Split& split = splits_[id];
    // Time spent behind or cut off counts against the quiet time, so that it starts anew after an outage.
    const Duration quiet = split.quiet ? *split.quiet + (split.caught_up ? elapsed : -elapsed) : Duration{};
    const bool stays_quiet = split.quiet && split.caught_up && is_reading_backlog;
    split.quiet_for_events = stays_quiet ? split.quiet_for_events + backlog_events_ : 0;
    split.quiet = std::clamp(quiet, Duration{}, idle);
    if (is_quiet(split)) {
      accept_leap(id);
    } else {
      wake(id);
    }
  }
  backlog_events_ = 0;
  if (stands_still()) return;
  bool is_any_idle = false;
  for (SplitId id = 0; id < splits_.size(); ++id) {
    if (is_quiet(splits_[id])) updated().set_idle(id);
    is_any_idle = is_any_idle || marks_.is_idle(id);
  }
  all_idle_ = is_any_idle && !marks_.holding_back();
}

bool SplitWatermarks::has_backlog() const {
  for (SplitId id = 0; id < splits_.size(); ++id) {
    if (splits_[id].is_in_backlog() && !marks_.has_ended(id)) return true;
  }
  return false;
}

void SplitWatermarks::save(StateWriter& out) {
  updated().save(out);
  out.time(newest_);
  out.time(reached_);
  out.time(held_at_);
  adaptive_.save(out);
  for (const Split& split : splits_) {
    for (const EventTime time : {split.newest, split.trusted, EventTime{split.disorder}}) out.time(time);
    out.optional_time(split.leap);
    out.flag(split.interrupted);
    out.flag(split.has_had_event);
  }
}

void SplitWatermarks::restore(StateReader& in) {
  marks_.restore(in);
  newest_ = in.time();
  if (in.version() > 1) {
    reached_ = in.time();
    held_at_ = in.time();
    adaptive_.restore(in);
  }
  if (is_adaptive_) lateness_ = adaptive_.value();
  splits_.resize(marks_.size());
  for (SplitId id = 0; id < splits_.size(); ++id) {
    Split& split = splits_[id];
    raise_to(upper_bound_, marks_.of(id));
    marks_.wake(id);
    if (in.version() == 1) {
      // The lateness was part of the command then, so it cannot have changed.
      if (marks_.of(id) != kBeginningOfTime) split.newest = marks_.of(id) + least_lateness_;
      if (lateness_) trust(split, split.newest);
      split.has_had_event = true;
      continue;
    }
    split.newest = in.time();
    trust(split, in.time());
    split.disorder = in.time().time_since_epoch();
    split.leap = in.optional_time();
    split.interrupted = in.flag();
    split.has_had_event = in.flag();
  }
}

}  // namespace ep::source
