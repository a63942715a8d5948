#include "host/source/timekeeper.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "connect/io/clock.hpp"
#include "core/base/error.hpp"
#include "core/time/rfc3339.hpp"

namespace ep::source {
namespace {

using namespace std::chrono_literals;

// No time zone is nearer to another than this.
constexpr Duration kLikeAnotherZone = 10min;

// Unlike io::now(), this follows the system's clock when that is set, or when the machine wakes from sleep.
EventTime wall_clock() { return EventTime{std::chrono::system_clock::now().time_since_epoch()}; }

}  // namespace

Timekeeper::Timekeeper(const Feed& feed, const Options& options, run::Runtime& out, ProgressLine& progress)
    : feed_(feed),
      options_(options),
      out_(out),
      progress_(progress),
      may_become_live_(!feed.is_endless() && !feed.is_rereadable() &&
                       options.timing.lateness.kind == Lateness::Kind::kUnsaid),
      live_(feed.is_endless() ||
            (!feed.is_rereadable() && options.timing.lateness.kind == Lateness::Kind::kDuration)),
      splits_(options.timing.lateness, live_ || may_become_live_, feed.least_lateness()),
      idle_clock_(splits_, options.timing.idle, io::now()),
      granularity_(options.events.language.zone),
      emitter_(out, splits_, options.timing),
      replay_note_due_(io::now() + kLiveLateness),
      ticked_at_(io::now()),
      wall_(wall_clock()) {}

void Timekeeper::make_incremental(const Feed::End& end) {
  increment_end_ = end;
  watches_clock_ = true;
  if (!live_) splits_.set_ceiling(ceiling_.value(end, began_));
}

// Until a pipe proves to be live, it is like a backlog of which nothing is known.
SplitId Timekeeper::add_split() {
  const SplitId split = splits_.add();
  if (may_become_live_) {
    pipes_.emplace_back();
    begin_backlog(split);
  }
  return split;
}

void Timekeeper::finish_split(SplitId split) {
  if (increment_end_) {
    ceiling_.note_end_of_split(splits_[split].newest, wall_);
    if (!live_) splits_.set_ceiling(ceiling_.value(*increment_end_, began_));
  }
  // Removing a followed file is the way to be rid of it.
  if (feed_.is_endless() && !feed_.end()) {
    unusable_.forget(split);
    splits_.set_held(!unusable_.empty());
  }
  splits_.finish(split);
  if (may_become_live_) has_pipe_caught_up_ |= std::exchange(pipes_[split], {}).is_catching_up();
}

void Timekeeper::interrupt_split(SplitId split) {
  is_interrupted_ = true;
  splits_.interrupt(split);
}

void Timekeeper::hide_from(EventTime time) {
  stop_time_at(time);
  if (!increment_end_) is_interrupted_ = true;
}

void Timekeeper::stop_time_at(EventTime time) {
  ceiling_.hide_from(time);
  splits_.set_ceiling(increment_end_ ? ceiling_.value(*increment_end_, began_) : ceiling_.hidden_from());
}

// A topic that has events of the past holds real data, so an event ahead of the clock shows only that its
// producer's clock is fast. A pipe is left alone, since it may turn out to be live.
void Timekeeper::stop_at_clock(EventTime time, const formats::Message& message) {
  may_stop_at_clock_ = message.partition && feed_.is_rereadable() && !watches_clock_;
  if (!may_stop_at_clock_ || time > wall_) return;
  may_stop_at_clock_ = false;
  stop_time_at(wall_ + options_.timing.max_ahead);
}

void Timekeeper::on_rejected(SplitId split, const formats::Message& message, const RecordError& error) {
  if (splits_[split].has_had_event) return;
  unusable_.on_rejected(split, message, error);
  splits_.set_held(!unusable_.empty());
}

void Timekeeper::note_usable(SplitId split, const formats::Message& message) {
  splits_.note_first_event(split);
  unusable_.on_event(split, message);
  if (unusable_.empty()) splits_.set_held(false);
}

void Timekeeper::write_leap(SplitId split, const Event& event, const formats::Message& message) {
  note_leap(message);
  strays_.add_leap({split, *event.time});
  emitter_.event(event);
}

void Timekeeper::settle(StrayTimes::Leap leap) {
  if (strays_.has_strays()) return note_stray(leap.time);
  if (!watches_clock_) splits_.observe(leap.split, leap.time);
}

void Timekeeper::promise(SplitId split, EventTime time) {
  if ((strays_.has_strays() || StrayTimes::is_placeholder(time)) && strays_.is_leap(time, splits_.newest()))
    return;
  if (splits_[split].is_in_backlog()) splits_.limit_backlog(split, time);
  if (!live_ || time <= wall_) splits_.promise(split, time);
}

void Timekeeper::hold_time_until(ProcessingTime until) {
  raise_to(frozen_until_, until);
  splits_.set_frozen(ticked_at_ < frozen_until_);
}

void Timekeeper::report_missing(std::string_view what) {
  if (!options_.timing.skip_missing)
    throw Failure{fmt::format("{}; --skip-missing goes on without them", what)};
  warn(what);
}

void Timekeeper::still_opening() { progress_.update("looking ahead:", feed_, io::now()); }

void Timekeeper::warn(std::string_view message) {
  progress_.clear();
  out_.warn(message);
}

void Timekeeper::on_event_by_clock(SplitId split, const Event& event, const formats::Message& message) {
  const bool moves_time = event.time && !keeps_its_watermarks(message);
  if (!future_.empty()) keep_order_of_key(event.envelope, message.payload ? event.time : std::nullopt);
  if (moves_time && is_ahead(*event.time)) [[unlikely]] {
    far_ahead_in_a_row_ = *event.time - wall_ >= kLikeAnotherZone ? far_ahead_in_a_row_ + 1 : 0;
    // A pipe that has not proved to be live may be a replay, whose order must not depend on the clock.
    if (!live_) return write_early(event);
    note_event_ahead(*event.time, message);
    return future_.add(split, event);
  }
  far_ahead_in_a_row_ = 0;
  idle_clock_.on_event(split, message.timestamp);
  stalls_.on_event(split);
  if (moves_time) {
    if (splits_.newest() == kBeginningOfTime) warm_up(split, *event.time);
    if (reads_kafka_ && message.timestamp && splits_[split].is_in_backlog())
      splits_.observe_delay(split, *event.time, *message.timestamp, options_.timing.idle);
    splits_.observe(split, *event.time);
    if (granularity_.may_be_coarse()) {
      granularity_.observe(*event.time, wall_);
      mark_present();
    }
    if (may_become_live_) pipes_[split].observe(*event.time, wall_);
    if (increment_end_) {
      ceiling_.observe(*event.time, message.timestamp.value_or(wall_));
      if (!live_) splits_.set_ceiling(ceiling_.value(*increment_end_, began_));
    }
  }
  emitter_.event(event);
}

// Without a backlog, nothing is known of the disorder yet. Watching it for a while before the first watermark
// costs little, because that would be as far behind the first event anyway.
void Timekeeper::warm_up(SplitId split, EventTime first) {
  if (!live_ || options_.timing.lateness.kind != Lateness::Kind::kUnsaid || splits_[split].is_in_backlog() ||
      first < wall_ - AdaptiveLateness::kCeiling) {
    return;
  }
  warm_at_ = io::now() + kLiveLateness;
  splits_.set_warming_up(true);
}

bool Timekeeper::is_ahead(EventTime time) {
  if (time <= wall_ + options_.timing.max_ahead) return false;
  read_wall_clock();
  return time > wall_ + options_.timing.max_ahead;
}

void Timekeeper::mark_present() {
  if (options_.timing.lateness.kind != Lateness::Kind::kUnsaid || !(live_ || increment_end_)) return;
  splits_.set_present(granularity_.stamp_at((live_ ? wall_ : began_) - kLiveLateness));
}

// The events whose time has come go first, or one that is read next could make them late.
void Timekeeper::read_wall_clock() {
  wall_ = wall_clock();
  mark_present();
  while (future_.earliest() <= wall_ + options_.timing.max_ahead) {
    const FutureEvents::Held held = future_.take_earliest();
    const Event event = held.event.view();
    idle_clock_.on_event(held.split, std::nullopt);
    splits_.observe(held.split, *event.time);
    emitter_.event(event);
  }
}

// The messages of a Kafka key must not change places, or the copy of a compacted topic would keep the wrong
// one. So those that are held go early, unless they are too far ahead for a skewed clock. Before a deletion,
// which has no `time`, they always do.
void Timekeeper::keep_order_of_key(std::string_view envelope, std::optional<EventTime> time) {
  const EventTime limit = time ? wall_ + AdaptiveLateness::kCeiling : kEndOfTime;
  for (const FutureEvents::Held& held :
       future_.take_overtaken(envelope, time.value_or(kBeginningOfTime), limit))
    write_early(held.event.view());
}

void Timekeeper::on_tombstone(const Control& record) {
  if (!future_.empty()) keep_order_of_key(envelope_of(record), std::nullopt);
}

void Timekeeper::write_early(const Event& event) {
  raise_to(newest_written_early_, *event.time);
  emitter_.event(event);
}

void Timekeeper::on_control(SplitId split, const Control& control) {
  using Kind = Control::Kind;
  relays_stream_ = !options_.retimes_streams();
  if (control.kind == Kind::kWatermark && relays_stream_) {
    splits_.take_watermark(split, control.time);
    emitter_.watermark();
  } else if (control.kind == Kind::kIdle && relays_stream_ && splits_.size() == 1) {
    emitter_.idle(control.time);
  } else if (control.kind == Kind::kEnd && control.ending == Ending::kStopped) {
    is_interrupted_ = true;
    // A followed file may go on with another stream, and goes idle if it does not.
    if (!feed_.is_endless()) splits_.hold_forever(split);
  }
}

void Timekeeper::tick(ProcessingTime now) {
  if (!live_ && !may_become_live_) return;
  ticked_at_ = now;
  splits_.set_frozen(now < frozen_until_);
  splits_.set_warming_up(now < warm_at_);
  read_wall_clock();
  const Duration elapsed = idle_clock_.tick(now);
  if (elapsed == Duration{} || relays_stream_ || !splits_.lateness()) return;
  for (LivePipeDetector& pipe : pipes_) pipe.pass_time(elapsed);
  if (live_) announce_lateness();
  if (may_become_live_ && now >= replay_note_due_) note_replayed_pipe();
  if (const std::optional<StallDetector::Stall> stall = stalls_.pass_time(elapsed)) report_stall(*stall);
}

std::optional<ProcessingTime> Timekeeper::on_caught_up(ProcessingTime now) {
  find_live_pipes();
  emitter_.watermark();
  if (!live_ && !may_become_live_) return std::nullopt;
  if (live_) suggest_zone();
  if (live_) remind_of_unusable_input(now);
  if (live_ && !relays_stream_) {
    if (const std::optional<EventTime> time = idle_clock_.take_idle_time(wall_)) emitter_.idle(*time);
  }
  return now + IdleClock::kTick;
}

void Timekeeper::find_live_pipes() {
  for (SplitId split = 0; split < pipes_.size(); ++split) {
    if (pipes_[split].is_live()) splits_.end_backlog(split);
  }
  if (live_ || !may_become_live_ || std::ranges::none_of(pipes_, &LivePipeDetector::is_live)) return;
  live_ = true;
  // `start` has said that the stream is not live. An idle record is how the tools downstream learn otherwise.
  emitter_.idle(std::max(splits_.watermark(), kFirstTime));
}

bool Timekeeper::is_replayed_pipe(SplitId split) const {
  return may_become_live_ && splits_[split].is_in_backlog() && !splits_[split].interrupted;
}

Ending Timekeeper::finish(bool is_exhausted, bool will_resume) {
  if (increment_end_ && is_exhausted) return finish_increment();
  if (live_) {
    read_wall_clock();
    suggest_zone();
  }
  if (strays_.ends_in_placeholder()) note_stray(strays_.newest_leap());
  raise_to(newest_written_early_, strays_.last_leap());
  // In a live stream, time has not reached the events that are ahead, so the stream stops short of them.
  // So does a pipe that had caught up with the clock, and ended before it could prove to be live.
  const bool is_short =
      (live_ || has_pipe_caught_up_) && std::max(future_.latest(), newest_written_early_) > wall_;
  if (is_short && !live_) {
    warn(fmt::format(
        "the event at {} is ahead of the clock, so time stops short of it; if this is no live pipe, "
        "give --lateness all",
        calendar::format_rfc3339(newest_written_early_)));
  }
  const bool is_whole = is_exhausted && !is_interrupted_;
  if (is_whole) complete(is_short ? splits_.newest() : std::max(splits_.newest(), newest_written_early_));
  if (is_exhausted || !will_resume) {
    emitter_.watermark();
    release_all();
  }
  if (ahead_ > kMostNamedAhead) warn(fmt::format("{} events were ahead of the clock", ahead_));
  return is_whole && !is_short ? Ending::kComplete : Ending::kStopped;
}

void Timekeeper::complete(EventTime newest) {
  const EventTime end = std::min({newest, ceiling_.hidden_from(), splits_.held_at(), splits_.limit()});
  if (has_had_time()) note_unusable_input();
  if (end < std::max(newest, strays_.newest_leap())) out_.note_provisional();
  if (end < newest && end > wall_) {
    warn(fmt::format("the event at {} is ahead of the clock, so time stops short of it",
                     calendar::format_rfc3339(newest)));
  }
  emitter_.complete(end);
}

// The events that are held for being ahead of the clock wait for a later run.
Ending Timekeeper::finish_increment() {
  read_wall_clock();
  const EventTime last = ceiling_.last_watermark(*increment_end_, live_ ? wall_ : began_);
  splits_.set_ceiling(last);
  if (splits_.size() > 0) splits_.take_watermark(0, last);
  note_unusable_input();
  emitter_.watermark();
  emitter_.release_all();
  return Ending::kComplete;
}

void Timekeeper::release_all() {
  while (!future_.empty()) write_early(future_.take_earliest().event.view());
  emitter_.release_all();
}

void Timekeeper::report(Stats& stats) const {
  if (live_) stats.add("ahead", ahead_);
}

void Timekeeper::save_flags(StateWriter& out) const {
  out.flag(relays_stream_);
  out.flag(is_interrupted_);
}

void Timekeeper::restore_flags(StateReader& in) {
  relays_stream_ = in.flag();
  is_interrupted_ = in.flag();
}

void Timekeeper::save(StateWriter& out, ChangeLog& log) {
  splits_.save(out);
  idle_clock_.save(out);
  emitter_.save(out);
  future_.save(out, log);
  ceiling_.save(out);
  granularity_.save(out);
  strays_.save(out);
  unusable_.save(out);
}

void Timekeeper::restore(StateReader& in, ChangeLog& log) {
  splits_.restore(in);
  idle_clock_.restore(in);
  emitter_.restore(in);
  if (in.version() == 1) return;
  future_.restore(in, log, splits_.size());
  ceiling_.restore(in);
  granularity_.restore(in);
  strays_.restore(in, splits_.size());
  unusable_.restore(in);
}

}  // namespace ep::source
