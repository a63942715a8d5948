// Takes an operator through the life of a stream: its start, its records, the barriers of checkpoints, and
// its end. It has no I/O and no clock. A host reads the inputs, tells it the time, and stores what it saves.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "core/engine/absent_properties.hpp"
#include "core/engine/operator.hpp"

namespace ep {

class Stage {
 public:
  // `op` and `out` outlive it.
  Stage(Operator& op, std::size_t inputs, Output& out)
      : op_(&op), out_(out), inputs_(inputs), absent_(op.projection()) {}

  void start(const StreamInfo& info);

  // Fires the operator's timers, if deadline() has come.
  void set_time(ProcessingTime now);
  std::optional<ProcessingTime> deadline() const { return earlier(op_->deadline(), warning_due_); }

  // Records may be given only for an input that is open. Throws MissingTime if a stream lacks the times that
  // the operator needs.
  [[gnu::always_inline]] void on_event(const Event& event) {
    if (event.time) raise_to(inputs_[event.input].newest, *event.time);
    absent_.observe(*event.fields);
    try {
      op_->on_event(event, now_, out_);
    } catch (const RecordError& error) {
      out_.reject(event, error.what());
    }
  }
  void on_watermark(Mark mark);
  void on_idle(Mark mark);
  void on_tombstone(const Control& tombstone, std::size_t input) {
    op_->on_tombstone(tombstone, input, out_);
  }
  void on_barrier(std::size_t input, std::uint64_t checkpoint) { inputs_[input].barrier = checkpoint; }
  void on_provisional_input();
  void on_input_end(std::size_t input, Ending ending);
  // Call after each block of records.
  void flush();

  // An input that has come to a barrier is closed until the others have too.
  bool is_open(std::size_t input) const { return !inputs_[input].has_ended && !inputs_[input].barrier; }
  bool has_ended(std::size_t input) const { return inputs_[input].has_ended; }
  bool have_all_ended() const;
  // Its watermark, or a later idle time. A host should prefer the input that is behind.
  EventTime progress_of(std::size_t input) const { return inputs_[input].progress; }
  EventTime newest_of(std::size_t input) const { return inputs_[input].newest; }

  // If no input is open, opens those at the earliest barrier and returns its checkpoint. Save that one now.
  std::optional<std::uint64_t> take_aligned_barrier();

  bool looks_for_properties() const { return !absent_.empty(); }
  bool has_state() const { return op_->has_state(); }
  // After finish(): whether the `end` of its output is provisional too.
  bool is_provisional() const { return is_provisional_; }
  bool is_paused() const { return op_->is_paused(); }
  void save(StateWriter& out, ChangeLog& log);
  // Right after start().
  void restore(StateReader& in, ChangeLog& log);

  // The last call but save(). Returns how the stream has ended, which is no better than `ending`. If the
  // state `is_checkpointed`, a stream that is not complete leaves what the operator holds to the next run.
  Ending finish(Ending ending, bool is_checkpointed);

 private:
  struct Input {
    EventTime newest = kBeginningOfTime;
    EventTime watermark = kBeginningOfTime;
    EventTime progress = kBeginningOfTime;
    std::optional<std::uint64_t> barrier;
    bool has_ended = false;
  };

  void warn_of_absent_properties();

  Operator* op_;
  std::unique_ptr<Operator> parallel_;  // If set, it stands in for an operator without state.
  Output& out_;
  std::vector<Input> inputs_;
  ProcessingTime now_{};
  Ending ending_ = Ending::kComplete;  // The worst of the inputs'.
  bool has_finished_ = false;          // The operator has had its last call, perhaps in an earlier run.
  bool is_provisional_ = false;

  AbsentProperties absent_;
  bool is_live_ = false;
  std::optional<ProcessingTime> warning_due_;
};

}  // namespace ep
