// A source's watermark. Each split has one of its own, and the least of those that are neither idle nor
// finished counts.
#pragma once

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "connect/source/adaptive_lateness.hpp"
#include "connect/source/feed.hpp"
#include "core/engine/watermarks.hpp"

namespace ep::source {

class SplitWatermarks {
 public:
  struct Split {
    EventTime newest = kBeginningOfTime;
    Duration disorder{};  // The most that an event was behind `newest`.
    // The watermark is the lateness behind `trusted`, but not past `limit`, and at least `promised`.
    EventTime trusted = kBeginningOfTime;
    EventTime limit = kEndOfTime;
    EventTime promised = kBeginningOfTime;
    // The time of the last event, if that leapt ahead and nothing has confirmed it yet.
    std::optional<EventTime> leap;
    std::optional<EventTime> sent;               // The timestamp of its last message in a backlog.
    std::optional<Duration> quiet = Duration{};  // Nothing if it has had an event since time last passed.
    std::uint64_t quiet_for_events = 0;          // Of other splits' backlogs.
    bool has_had_event = false;                  // With or without a time.
    bool caught_up = false;
    bool interrupted = false;
    bool changed = false;

    bool is_in_backlog() const { return limit != kEndOfTime; }
  };

  // Without a duration, the lateness of an input that `may_be_live` is adaptive. That of another is unknown,
  // and only promises move the watermark.
  SplitWatermarks(Lateness lateness, bool may_be_live, Duration least_adaptive = kLiveLateness);

  // FeedListener explains these.
  SplitId add();
  void finish(SplitId id);
  void interrupt(SplitId id);
  void set_caught_up(SplitId id, bool caught_up) {
    splits_[id].caught_up = caught_up;
    // A split that has fallen behind holds the watermark back before other splits' events can move it.
    if (!caught_up) wake(id);
  }
  void promise(SplitId id, EventTime time);
  void limit_backlog(SplitId id, EventTime time);
  void end_backlog(SplitId id);
  void set_frozen(bool frozen) { frozen_ = frozen; }
  // The watermark stands still meanwhile too, but disorder counts.
  void set_warming_up(bool warming_up) { warming_up_ = warming_up; }

  void note_first_event(SplitId id) { splits_[id].has_had_event = true; }
  // The split has had an event, whatever its time, so it is not quiet.
  void note_activity(SplitId id) {
    splits_[id].quiet.reset();
    if (splits_[id].is_in_backlog()) ++backlog_events_;
    wake(id);
  }
  void observe(SplitId id, EventTime time) {
    Split& split = splits_[id];
    raise_to(newest_, time);
    raise_to(split.newest, time);
    raise_to(split.disorder, split.newest - time);
    if (!lateness_) return;
    if (is_adaptive_) {
      observe_adaptively(split, time);
    } else {
      trust(split, time);
    }
    note_change(id);
  }
  // Before observe(), for a backlog whose splits are merged by the times at which their messages were `sent`.
  void observe_delay(SplitId id, EventTime time, EventTime sent, Duration idle);
  // A watermark in a saved stream, which may lie beyond its events.
  void take_watermark(SplitId id, EventTime time);
  // The split will never move on, and never stop holding the watermark back.
  void hold_forever(SplitId id) { splits_[id].interrupted = true; }

  // After a restore: more may come in every split, whatever was finished or promised.
  void reopen();
  // While time is held, the watermark stays where it was, and the source is not idle.
  void set_held(bool is_held) { held_at_ = is_held ? watermark() : kEndOfTime; }
  EventTime held_at() const { return held_at_; }
  void set_ceiling(EventTime time) { ceiling_ = time; }
  // See FeedListener::limit_time().
  void set_limit(EventTime time) { limit_ = time; }
  EventTime limit() const { return limit_; }
  // Events of this time are still happening: see TimeGranularity.
  void set_present(EventTime time) { present_ = time; }
  EventTime present() const { return present_; }

  // Never decreases, unless one of these bounds does. It is never past the newest event: a promise may
  // rest on a record that is then rejected.
  EventTime watermark() {
    return std::min({updated().combined(), newest_, ceiling_, limit_, present_, held_at_});
  }
  // Whether the watermark must be written before an event of this time, to make it late. An adaptive one
  // never must: an event that comes before it has been written can still be saved. Testing the upper bound
  // spares most events the work of combining.
  bool is_late(EventTime time) {
    return has_passed(upper_bound_, time) && !is_adaptive_ && has_passed(watermark(), time);
  }
  EventTime newest() const { return newest_; }
  // The newest time that is not suspected of being a stray.
  EventTime most_trusted() const { return most_trusted_; }

  std::optional<Duration> lateness() const { return lateness_; }
  bool is_adaptive() const { return is_adaptive_; }
  const AdaptiveLateness& adaptive() const { return adaptive_; }

  // `elapsed` has gone by with the source ready to read. Splits that have been quiet for `idle` become idle.
  void pass_time(Duration elapsed, Duration idle);
  bool are_all_idle() const { return all_idle_ && !stands_still() && held_at_ == kEndOfTime; }
  // Where the watermark would be now if it could move back when the lateness grows.
  EventTime unclamped_watermark() { return std::min(watermark(), most_trusted_ - *lateness_); }
  // Tools downstream take an idle record for a watermark, so events are judged against it as well.
  void note_idle_record(EventTime time) { raise_to(reached_, time + *lateness_); }

  std::size_t size() const { return splits_.size(); }
  const Split& operator[](SplitId id) const { return splits_[id]; }
  std::optional<SplitId> holding_back() { return updated().holding_back(); }
  bool has_backlog() const;

  void save(StateWriter& out);
  void restore(StateReader& in);

 private:
  bool stands_still() const { return frozen_ || warming_up_; }
  void wake(SplitId id) {
    all_idle_ = false;
    if (marks_.is_idle(id)) updated().wake(id);
  }
  void trust(Split& split, EventTime time) {
    raise_to(split.trusted, time);
    raise_to(most_trusted_, time);
    raise_to(upper_bound_, time - least_lateness_);
  }
  // Combining waits until the result is wanted.
  void note_change(SplitId id) {
    if (!std::exchange(splits_[id].changed, true)) changed_.push_back(id);
  }
  void observe_adaptively(Split& split, EventTime time);
  void accept_leap(SplitId id);
  void raise(SplitId id, EventTime mark);
  Watermarks& updated();

  bool is_adaptive_;
  bool holds_until_end_;
  std::optional<Duration> lateness_;
  Duration least_lateness_;
  AdaptiveLateness adaptive_;

  std::vector<Split> splits_;
  std::vector<SplitId> changed_;
  Watermarks marks_;
  std::uint64_t backlog_events_ = 0;  // Since time last passed.
  bool frozen_ = false;
  bool warming_up_ = false;
  bool all_idle_ = false;

  EventTime newest_ = kBeginningOfTime;
  EventTime last_sent_ = kBeginningOfTime;
  EventTime ceiling_ = kEndOfTime;
  EventTime limit_ = kEndOfTime;
  EventTime present_ = kEndOfTime;
  EventTime held_at_ = kEndOfTime;
  EventTime most_trusted_ = kBeginningOfTime;
  EventTime upper_bound_ = kBeginningOfTime;  // No split's watermark is past it.
  // The event time that the source as a whole has got to: its watermark or idle time, plus the lateness then.
  EventTime reached_ = kBeginningOfTime;
};

}  // namespace ep::source
