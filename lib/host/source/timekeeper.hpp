// Keeps a source's event time. It listens to the feed, sees every event, and decides when events, watermarks
// and idle records go to the emitter.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "connect/source/future_events.hpp"
#include "connect/source/idle_clock.hpp"
#include "connect/source/live_pipe_detector.hpp"
#include "connect/source/stall_detector.hpp"
#include "connect/source/stray_times.hpp"
#include "connect/source/time_granularity.hpp"
#include "connect/source/unusable_inputs.hpp"
#include "connect/source/watermark_ceiling.hpp"
#include "core/base/prefetch.hpp"
#include "host/source/emitter.hpp"
#include "host/source/progress_line.hpp"

namespace ep::source {

class Timekeeper final : public FeedListener {
 public:
  Timekeeper(const Feed& feed, const Options& options, run::Runtime& out, ProgressLine& progress);

  SplitId add_split() override;
  void set_caught_up(SplitId split, bool caught_up) override { splits_.set_caught_up(split, caught_up); }
  void finish_split(SplitId split) override;
  void interrupt_split(SplitId split) override;
  void hide_from(EventTime time) override;
  void stop_time_at(EventTime time) override;
  void limit_time(EventTime time) override { splits_.set_limit(time); }
  void promise(SplitId split, EventTime time) override;
  void begin_backlog(SplitId split) override { splits_.limit_backlog(split, kBeginningOfTime); }
  void limit_backlog(SplitId split, EventTime time) override { splits_.limit_backlog(split, time); }
  void end_backlog(SplitId split) override { splits_.end_backlog(split); }
  void hold_time_until(ProcessingTime until) override;
  void report_missing(std::string_view what) override;
  void expect(SplitId split) const override { prefetch(&splits_[split]); }
  void still_opening() override;
  void warn(std::string_view message) override;

  // Before the feed is opened, for a run that ends although its topic goes on.
  void make_incremental(const Feed::End& end);
  // After restore(), if the feed will read past the end that it had.
  void reopen() { splits_.reopen(); }

  // A pipe may become live while it is read.
  bool is_live() const { return live_; }
  // Whether any record has had a time, in this run or an earlier one.
  bool has_had_time() const {
    return relays_stream_ ||
           std::max({splits_.newest(), newest_written_early_, strays_.newest_leap()}) != kBeginningOfTime;
  }
  bool sorts() const { return options_.timing.sort; }
  std::size_t split_count() const { return splits_.size(); }

  // Call for every message, whether or not it makes an event.
  void on_message(SplitId split) { splits_.set_caught_up(split, false); }
  void on_event(SplitId split, const Event& event, const formats::Message& message) {
    const bool moves_time = event.time && !keeps_its_watermarks(message);
    if (!splits_[split].has_had_event || !unusable_.empty()) [[unlikely]] {
      note_usable(split, message);
    }
    if (moves_time && !live_) {
      if (strays_.is_leap(*event.time, splits_.newest())) [[unlikely]] {
        return write_leap(split, event, message);
      }
      if (may_stop_at_clock_) stop_at_clock(*event.time, message);
      if (const auto leap = strays_.add_ordinary(split, *event.time)) settle(*leap);
    }
    if (watches_clock_) return on_event_by_clock(split, event, message);
    if (moves_time) splits_.observe(split, *event.time);
    emitter_.event(event);
  }
  void on_rejected(SplitId split, const formats::Message& message, const RecordError& error);
  // Call before a tombstone is written.
  void on_tombstone(const Control& record);
  // A control record of a saved stream.
  void on_control(SplitId split, const Control& control);

  // Call between blocks of messages. Throws Failure if time can never move again.
  void tick(ProcessingTime now);
  // There is nothing to read. Returns when tick() is due.
  std::optional<ProcessingTime> on_caught_up(ProcessingTime now);
  // Writes what is left to write. A run that `will_resume` adds nothing for having been stopped.
  Ending finish(bool is_exhausted, bool will_resume);
  // Writes the events that are held, without moving the watermark.
  void release_all();

  // Whether every event has been written that was given by the time when held_until() was `time`.
  EventTime held_until() const { return std::max(emitter_.held_until(), future_.latest()); }
  bool has_written(EventTime time) const { return future_.earliest() > time && emitter_.has_written(time); }

  void report(Stats& stats) const;

  // The layout of format 1 has other state between the flags and the rest.
  void save_flags(StateWriter& out) const;
  void restore_flags(StateReader& in);
  void save(StateWriter& out, ChangeLog& log);
  void restore(StateReader& in, ChangeLog& log);

 private:
  bool keeps_its_watermarks(const formats::Message& message) const {
    return message.event != nullptr && !options_.retimes_streams();
  }
  void on_event_by_clock(SplitId split, const Event& event, const formats::Message& message);
  void note_usable(SplitId split, const formats::Message& message);
  void write_leap(SplitId split, const Event& event, const formats::Message& message);
  void settle(StrayTimes::Leap leap);
  void stop_at_clock(EventTime time, const formats::Message& message);
  void complete(EventTime newest);
  Ending finish_increment();
  void warm_up(SplitId split, EventTime first);
  bool is_ahead(EventTime time);
  void mark_present();
  void read_wall_clock();
  void keep_order_of_key(std::string_view envelope, std::optional<EventTime> time);
  void write_early(const Event& event);
  void find_live_pipes();
  bool is_replayed_pipe(SplitId split) const;

  // These are in timekeeper_notes.cpp.
  static constexpr std::uint64_t kMostNamedAhead = 3;
  void note_event_ahead(EventTime time, const formats::Message& message);
  void note_leap(const formats::Message& message);
  void note_stray(EventTime time);
  void note_unusable_input();
  void remind_of_unusable_input(ProcessingTime now);
  void note_replayed_pipe();
  void announce_lateness();
  void suggest_zone();
  void report_stall(const StallDetector::Stall& stall);
  std::string why_stalled(const StallDetector::Stall& stall) const;

  const Feed& feed_;
  const Options& options_;
  run::Runtime& out_;
  ProgressLine& progress_;

  const bool reads_kafka_ = !feed_.cluster().empty();
  const bool may_become_live_;
  bool live_;
  bool watches_clock_ = live_ || may_become_live_;
  SplitWatermarks splits_;
  IdleClock idle_clock_;
  TimeGranularity granularity_;
  StallDetector stalls_{splits_};
  Emitter emitter_;
  UnusableInputs unusable_{reads_kafka_};
  std::optional<ProcessingTime> unusable_note_due_;
  std::vector<LivePipeDetector> pipes_;  // By split, if may_become_live_.
  ProcessingTime replay_note_due_;
  ProcessingTime ticked_at_;
  ProcessingTime frozen_until_;
  ProcessingTime warm_at_;
  Duration announced_lateness_ = feed_.least_lateness();

  bool relays_stream_ = false;  // It reads a saved stream, which brings its own watermarks and idle records.
  bool is_interrupted_ = false;
  bool may_stop_at_clock_ = true;
  bool has_pipe_caught_up_ = false;  // One that has ended.

  EventTime wall_;
  StrayTimes strays_{wall_};
  std::string place_of_leap_ = "the input";
  FutureEvents future_;
  EventTime newest_written_early_ = kBeginningOfTime;
  std::uint64_t ahead_ = 0;
  std::uint64_t far_ahead_in_a_row_ = 0;
  bool has_suggested_zone_ = false;

  std::optional<Feed::End> increment_end_;
  EventTime began_ = wall_;
  WatermarkCeiling ceiling_{options_.timing.lateness, feed_.least_lateness()};
};

}  // namespace ep::source
