// ep-merge: one stream from several.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/engine/input_gate.hpp"
#include "core/engine/keyed_operator.hpp"
#include "operators/merge/interleaver.hpp"

namespace ep::operators {

struct MergeOptions {
  std::vector<std::string> names;  // The NAME of each input, or empty.
  bool diverts_late = false;       // Sorting always does.
  Needs::Idle mode = Needs::Idle::kAsWatermark;
  std::uint64_t max_state = UINT64_MAX;
};

// Gives an event the name of its input as `_ep.stream`.
class StreamNamer {
 public:
  explicit StreamNamer(std::vector<std::string> names) : names_(std::move(names)) {}

  // The result dies at the next call.
  Event named(const Event& event);

 private:
  std::vector<std::string> names_;
  Buffer envelope_;
};

// With --sort. The engine does the sorting.
class SortedMerge final : public KeyedOperator<std::monostate> {
 public:
  explicit SortedMerge(const MergeOptions& options) : namer_(options.names), mode_(options.mode) {}

  Needs needs() const override {
    return {.idle = mode_ == Needs::Idle::kAsWatermark ? Needs::Idle::kPassedOn : Needs::Idle::kIgnored,
            .has_keys = false};
  }
  const json::Projection& projection() const override { return reads_nothing_; }
  void route(const Event& event, Router& router) override {
    write_event(router.send(""), namer_.named(event));
  }
  void on_arrival(StateReader& payload, State& /*state*/, Step& step) override {
    step.emit(read_event(payload));
  }
  void on_timer(State& /*state*/, Step& /*step*/) override {}
  void save_state(const State& /*state*/, StateWriter& /*out*/) const override {}
  void restore_state(State& /*state*/, StateReader& /*in*/) override {}
  std::string show_key(std::string_view /*key*/) const override { return ""; }
  std::string advice_on_size() const override { return "A smaller --lateness at the sources holds less"; }

 private:
  json::Projection reads_nothing_;
  StreamNamer namer_;
  Needs::Idle mode_;
};

// Without --sort. Each input keeps its own order.
class Merge final : public Operator {
 public:
  explicit Merge(MergeOptions options) : options_(std::move(options)), namer_(options_.names) {}

  void on_start(const StreamInfo& info, Output& out) override;
  void on_event(const Event& event, ProcessingTime now, Output& out) override;
  void on_watermark(Mark mark, ProcessingTime now, Output& out) override;
  void on_idle(Mark mark, ProcessingTime now, Output& out) override;
  void on_tombstone(const Control& tombstone, std::size_t input, Output& out) override;
  std::optional<ProcessingTime> deadline() const override;
  void on_timer(ProcessingTime now, Output& out) override;
  void on_provisional_input() override { gate_.note_provisional(); }
  void on_input_end(std::size_t input, Ending ending, Output& out) override;
  void on_end(Ending ending, Output& out) override;

  std::optional<std::uint64_t> state_bytes() const override { return interleaver_.bytes(); }
  bool has_state() const override { return true; }
  void save(StateWriter& out) const override;
  void restore(StateReader& in) override;

 private:
  using Record = Interleaver::Record;

  void take(const Record& record, Output& out);
  void stop_interleaving(Output& out);
  void apply(const Record& record, Output& out);
  void pass(const Event& event, Output& out);
  bool waits_for_plain_input() const { return interleaver_.size() > 0 && plain_timeout_; }

  MergeOptions options_;
  StreamNamer namer_;
  bool is_framed_ = true;
  bool is_finite_ = true;

  bool interleaves_ = false;  // Unless a live input must not be kept waiting.
  Interleaver interleaver_;
  std::optional<ProcessingTime> plain_timeout_;

  InputGate gate_;
  EventTime idle_written_ = kBeginningOfTime;
  EventTime newest_ = kBeginningOfTime;
};

}  // namespace ep::operators
