// Drives an operator as the run loop would, from literal events and a clock that the test sets.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/engine/operator.hpp"

namespace ep::test {

inline EventTime at(Duration since_epoch) { return EventTime{since_epoch}; }

class RecordedOutput final : public Output {
 public:
  using Output::event;
  void event(const Event& event, Port port) override {
    if (port != Port::kMain) {
      side[port].emplace_back(event.object);
      return;
    }
    events.emplace_back(event.object);
    times.push_back(event.time);
    if (event.time && !watermarks.empty() && *event.time < watermarks.back()) ++overtaken;
  }
  void watermark(EventTime time) override {
    if (watermarks.empty() || time > watermarks.back()) watermarks.push_back(time);
  }
  void idle(EventTime time) override { idles.push_back(time); }
  void late(const Event& event, Duration /*behind*/) override { late_events.emplace_back(event.object); }
  void reject(const Event& /*event*/, std::string_view cause) override { rejections.emplace_back(cause); }
  void warn(std::string_view message) override { warnings.emplace_back(message); }

  std::vector<std::string> events;
  std::vector<std::optional<EventTime>> times;
  std::map<Port, std::vector<std::string>> side;
  std::vector<EventTime> watermarks;
  std::vector<EventTime> idles;
  std::vector<std::string> late_events;
  std::vector<std::string> rejections;
  std::vector<std::string> warnings;
  int overtaken = 0;  // Events that were written behind a watermark.
};

class Harness {
 public:
  explicit Harness(Operator& op, const StreamInfo& info = {.input_names = {"stdin"}}) : op_(op) {
    op_.on_start(info, out);
  }

  void event(std::string_view object, std::optional<EventTime> time = {}, std::size_t input = 0) {
    op_.projection().scan(object, fields_);
    const Event event{.object = object, .time = time, .fields = &fields_, .input = input};
    try {
      op_.on_event(event, now_, out);
    } catch (const RecordError& error) {
      out.reject(event, error.what());
    }
  }
  void watermark(EventTime time, std::size_t input = 0) { op_.on_watermark({time, input}, now_, out); }
  void idle(EventTime time, std::size_t input = 0) { op_.on_idle({time, input}, now_, out); }
  void end(Ending ending = Ending::kComplete) {
    op_.on_end(ending, out);
    op_.say_totals(out);
  }

  void set_clock(Duration since_epoch) {
    now_ = ProcessingTime{since_epoch};
    if (const auto deadline = op_.deadline(); deadline && *deadline <= now_) op_.on_timer(now_, out);
  }

  RecordedOutput out;

 private:
  Operator& op_;
  json::Fields fields_;
  ProcessingTime now_{};
};

}  // namespace ep::test
