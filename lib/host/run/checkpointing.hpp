// Takes an operator's state through checkpoints: restores it at the start, and saves it at each one.
#pragma once

#include <optional>

#include "core/engine/stage.hpp"
#include "host/recovery/participant.hpp"
#include "host/run/job.hpp"
#include "host/run/runtime.hpp"

namespace ep::run {

class Checkpointing {
 public:
  Checkpointing(const Settings& settings, const Job& job, Stage& stage, Runtime& runtime)
      : options_(checkpoint_options(settings)), stage_(stage), migrate_(job.migrate), runtime_(runtime) {}

  // Finds the state to go on from, and adds this tool to the origin in the `start` that it will write.
  void join(std::optional<Control>& start);
  void restore(const StreamInfo& info);

  // Checkpoint `id` has come from every input that has not ended. `lost` is the sum of Control::lost in the
  // latest checkpoint record of each input.
  void pass(std::uint64_t id, std::uint64_t lost);
  // Every input has ended, right after a checkpoint. What the operator wrote since then needs one more.
  void pass_last();

  bool saves_state() const { return participant_ && stage_.has_state(); }

 private:
  void warn_of_commits(bool has_checkpoints);
  void pass_on(bool last);

  recovery::Options options_;
  Stage& stage_;
  migration::Migration migrate_;
  Runtime& runtime_;
  std::optional<recovery::Participant> participant_;
  std::optional<recovery::Checkpoint> resumed_;
  std::uint64_t id_ = 0;
  std::uint64_t lost_upstream_ = 0;
};

}  // namespace ep::run
