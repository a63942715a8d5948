// ep-merge: one stream from several.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/engine/operator.hpp"
#include "core/engine/reorder_buffer.hpp"
#include "core/engine/watermarks.hpp"
#include "operators/common/idle_mode.hpp"
#include "operators/common/stall_watch.hpp"
#include "operators/merge/interleaver.hpp"

namespace ep::operators {

class Merge final : public Operator {
 public:
  struct Options {
    std::vector<std::string> names;  // The NAME of each input, or empty.
    bool sort = false;
    bool diverts_late = false;  // Sorting always does.
    IdleMode mode = IdleMode::kRealTime;
    std::uint64_t max_state = UINT64_MAX;
  };

  explicit Merge(Options options) : options_(std::move(options)) {}

  void on_start(const StreamInfo& info, Output& out) override;
  void on_event(const Event& event, ProcessingTime now, Output& out) override;
  void on_watermark(Mark mark, ProcessingTime now, Output& out) override;
  void on_idle(Mark mark, ProcessingTime now, Output& out) override;
  std::optional<ProcessingTime> deadline() const override;
  void on_timer(ProcessingTime now, Output& out) override;
  void on_input_end(std::size_t input, Ending ending, Output& out) override;
  void on_end(Ending ending, Output& out) override;

  bool has_state() const override { return true; }
  void save(StateWriter& out) const override;
  void restore(StateReader& in) override;

 private:
  using Record = Interleaver::Record;

  Event renamed(const Event& event);
  void take(const Record& record, Output& out);
  void stop_interleaving(Output& out);
  void apply(const Record& record, Output& out);
  void pass(const Event& event, Output& out);
  void advance(Output& out);
  void release(EventTime watermark, Output& out);
  bool waits_for_plain_input() const;
  void check_state() const;

  Options options_;
  StreamInfo info_;
  Buffer envelope_;

  // Unless sorting gives the order, or a live input must not be kept waiting.
  bool interleaves_ = false;
  Interleaver interleaver_;
  std::optional<ProcessingTime> plain_patience_ends_;

  Watermarks watermarks_;
  Watermarks progress_;                   // The same, but moved by idle records too.
  EventTime written_ = kBeginningOfTime;  // The last of `progress_` that the output knows of.
  EventTime newest_ = kBeginningOfTime;
  ReorderBuffer<StoredEvent> unsorted_;
  std::size_t unsorted_bytes_ = 0;
  StallWatch stall_watch_;
};

}  // namespace ep::operators
