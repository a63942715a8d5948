// The end of a pipeline: events alone, without `_ep` or control records.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/buffer.hpp"
#include "base/state.hpp"
#include "calendar/rfc3339.hpp"
#include "recovery/sink_checkpoints.hpp"
#include "run/destination.hpp"
#include "run/settings.hpp"

namespace ep::run {

// A place that events leave the pipeline for: a file, or a topic.
class Target {
 public:
  virtual ~Target() = default;

  // Called before open() if the stream is not live, so that the output should not depend on its pace.
  virtual void expect_replay() {}
  // `saved` is what commit() wrote at the checkpoint that is being resumed, or null.
  virtual void open(StateReader* saved) = 0;
  // `event.object` is final, and `event.fields` is null. Throwing RecordError rejects the event.
  virtual void write(const Event& event) = 0;
  // Called before the tool waits for input, and again when deadline() has come.
  virtual void flush() = 0;
  virtual std::optional<ProcessingTime> deadline() const { return std::nullopt; }
  // Makes all that was written durable, and saves what open() needs in order to go on from here.
  virtual void commit(StateWriter& out) = 0;
  // Returns once everything is written or acknowledged, or throws.
  virtual void close() = 0;

  virtual bool is_stdout() const { return false; }
};

// How events look in a file.
class Layout {
 public:
  virtual ~Layout() = default;

  // Throwing RecordError rejects the event; `out` must then be as it was.
  virtual void append(Buffer& out, std::string_view object) = 0;
  // Appends whatever it holds back. Called at the end, and when it has been kept waiting for long enough.
  virtual void release(Buffer& /*out*/) {}

  virtual void save(StateWriter& /*out*/) const {}
  virtual void restore(StateReader& /*in*/) {}
};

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
