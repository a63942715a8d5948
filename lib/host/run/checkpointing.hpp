// Takes an operator's state through checkpoints: restores it at the start, and saves it at each one.
#pragma once

#include <optional>

#include "host/recovery/member.hpp"
#include "host/run/runtime.hpp"

namespace ep::run {

class Checkpointing {
 public:
  Checkpointing(const Settings& settings, Operator& op, Runtime& runtime)
      : settings_(settings), op_(op), runtime_(runtime) {}

  // Finds the state to go on from, and puts this tool into the lineage of the `start` that it will write.
  void join(std::optional<Control>& start);
  void restore();

  // Checkpoint `id` has come from every input that has not ended.
  void pass(std::uint64_t id);
  // Every input has ended, right after a checkpoint. What the operator wrote since then needs one more.
  void pass_last(Ending ending);

  bool saves_state() const { return member_.has_value(); }
  // The resumed run had come to its end, so the operator has had its last call.
  bool finished() const { return finished_; }

 private:
  void save(bool last);

  const Settings& settings_;
  Operator& op_;
  Runtime& runtime_;
  std::optional<recovery::Member> member_;
  std::optional<recovery::Checkpoint> resumed_;
  std::uint64_t id_ = 0;
  bool finished_ = false;
};

// The directory for a checkpointed stream. Throws UsageError if there is none.
const std::string& required_checkpoint_directory(const Settings& settings);

}  // namespace ep::run
