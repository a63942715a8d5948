// Where one tool's results, late events and rejected records go in a worker.
#pragma once

#include <vector>

#include "host/flink/outlet.hpp"
#include "host/run/runtime.hpp"

namespace ep::flink {

// A file in memory, for what the tools write to a path or to stderr and Flink is to carry away.
class CapturedFile {
 public:
  CapturedFile();

  int descriptor() const { return file_.descriptor(); }
  std::string path() const;
  // What has been written since the last call.
  std::string take();

 private:
  io::File file_;
};

struct Counts {
  std::uint64_t in = 0;
  std::uint64_t out = 0;
  std::uint64_t rejected = 0;
  std::uint64_t late = 0;
};

class ToolOutput final : public Output {
 public:
  // These outlive it.
  struct Links {
    std::vector<run::Destination*> ports;
    run::Destination* late = nullptr;
    Outlet* errors = nullptr;
  };

  ToolOutput(run::Settings settings, Links links, bool is_live);

  using Output::event;
  void event(const Event& event, Port port) override;
  void watermark(EventTime time) override { control({.kind = Control::Kind::kWatermark, .time = time}); }
  void idle(EventTime time) override { control({.kind = Control::Kind::kIdle, .time = time}); }
  void end(Ending ending) { control({.kind = Control::Kind::kEnd, .ending = ending}); }
  void control(const Control& control) override;
  void late(const Event& event, Duration behind) override;
  void reject(const Event& event, std::string_view cause) override { runtime_.reject(event, cause); }
  void warn(std::string_view message) override { runtime_.warn(subject_ + std::string{message}); }
  // What comes before each further warning.
  void set_subject(std::string subject) { subject_ = std::move(subject); }

  // For a source, which writes to a Runtime. What it writes comes here too.
  run::Runtime& runtime() { return runtime_; }
  const run::Settings& settings() const { return settings_; }
  // The last watermark, or the end of time while the stream is idle.
  EventTime progress() const { return progress_; }

  void count_input() { ++counts_.in; }
  // Passes on the rejected records. Returns the counts since the last call.
  Counts take_counts();

 private:
  run::Settings settings_for_runtime(run::Settings settings);

  Links links_;
  CapturedFile errors_;
  run::Settings settings_;
  run::Runtime runtime_;
  EventTime progress_ = kBeginningOfTime;
  std::string subject_;
  Counts counts_;
  std::uint64_t lost_before_ = 0;
  std::uint64_t late_reported_ = 0;
};

}  // namespace ep::flink
