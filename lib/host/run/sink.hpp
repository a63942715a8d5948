// The end of a pipeline: events alone, without `_ep` or control records.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "connect/sink/target.hpp"
#include "core/base/buffer.hpp"
#include "core/base/state.hpp"
#include "core/time/rfc3339.hpp"
#include "host/recovery/sink_checkpoints.hpp"
#include "host/run/destination.hpp"
#include "host/run/settings.hpp"

namespace ep::run {

class Sink final : public Destination {
 public:
  struct Options {
    std::optional<std::string> time_as;
    // Added to the command in checkpoints, for a kind of target whose own options may change between runs.
    std::string identity;
    // It merely shows another tool's stream on a terminal.
    bool is_preview = false;
    // Set once there has been an event, in this run or the one that it resumes.
    bool* had_event = nullptr;
  };

  Sink(const Settings& settings, std::unique_ptr<sink::Target> target, Options options)
      : settings_(settings), target_(std::move(target)), options_(std::move(options)) {}

  void open() override { target_->open(); }
  void begin(const std::optional<Control>& start) override;
  void activate(const std::optional<Control>& /*start*/) override;
  void write(const Event& event) override;
  void write(const Control& control) override;
  void flush() override;
  std::optional<ProcessingTime> deadline() const override;
  void close() override;
  bool ends_pipeline() const override { return !options_.is_preview; }
  std::uint64_t lost_before_checkpoint() const override { return lost_before_; }
  bool is_stdout() const override { return target_->is_stdout(); }

 private:
  void refuse_stream_without_checkpoints() const;
  void expect(sink::Target::Pace pace);
  void recover();
  void prepare(std::uint64_t id, std::uint64_t lost);
  void write_tombstone(const Control& control);
  void commit();
  void deliver(const recovery::SinkCheckpoints::Complete& checkpoint);
  void watch_other_sinks();
  void wait_for_last_commit();
  std::string_view with_time(std::string_view object, std::optional<EventTime> time);

  const Settings& settings_;
  std::unique_ptr<sink::Target> target_;
  Options options_;
  std::optional<recovery::SinkCheckpoints> checkpoints_;
  std::optional<StateReader> saved_;  // The target's part of the resumed checkpoint.
  std::uint64_t prepared_ = 0;
  std::uint64_t committed_ = 0;
  bool has_failed_to_commit_ = false;
  bool has_written_since_checkpoint_ = false;
  ProcessingTime look_due_;
  std::optional<ProcessingTime> sink_missing_since_;
  std::uint64_t lost_before_ = 0;
  sink::Target::Pace pace_ = sink::Target::Pace::kUnknown;
  bool is_saved_ = false;  // The input is a regular file, so it is finite whatever it says.
  bool framed_ = false;
  bool is_recovered_ = false;
  std::optional<Ending> ending_;
  bool had_event_ = false;
  bool has_times_ = false;
  json::Projection no_properties_;
  json::Fields validated_;
  calendar::Rfc3339Writer times_;
  Buffer restored_;
  Buffer timed_;
};

}  // namespace ep::run
