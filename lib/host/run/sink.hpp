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
    // False where a sink merely shows another tool's stream on a terminal.
    bool checkpoints = true;
    // Set once there has been an event, in this run or the one that it resumes.
    bool* had_event = nullptr;
  };

  Sink(const Settings& settings, std::unique_ptr<Target> target, Options options)
      : settings_(settings), target_(std::move(target)), options_(std::move(options)) {}

  void begin(const std::optional<Control>& start) override;
  void write(const Event& event) override;
  void write(const Control& control) override;
  void flush() override { target_->flush(); }
  std::optional<ProcessingTime> deadline() const override { return target_->deadline(); }
  void close() override;
  bool is_stdout() const override { return target_->is_stdout(); }

 private:
  void open_without_checkpoints();
  void commit(std::uint64_t id);
  std::string_view with_time(std::string_view object, std::optional<EventTime> time);

  const Settings& settings_;
  std::unique_ptr<Target> target_;
  Options options_;
  std::optional<recovery::SinkCheckpoints> checkpoints_;
  bool framed_ = false;
  bool had_event_ = false;
  calendar::Rfc3339Writer times_;
  Buffer restored_;
  Buffer timed_;
};

}  // namespace ep::run
