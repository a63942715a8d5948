// A tool's inputs together: which to read next, and when to stop waiting.
#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "core/engine/stage.hpp"
#include "host/run/input.hpp"

namespace ep::run {

struct InputState {
  Input input;
  std::uint64_t lost_at_checkpoint = 0;  // Control::lost of its latest checkpoint record.
  bool has_been_idle = false;
  bool drained = false;  // Every whole record that was read has been taken.

  // A pipe may turn live after its `start`, and says so with an idle record.
  bool is_live() const {
    return !input.file().is_regular() && input.start() && (input.start()->live || has_been_idle);
  }
};

class Inputs {
 public:
  Inputs(const Settings& settings, std::vector<io::File> files, const json::Projection& projection,
         const Stage& stage, Runtime& runtime);

  std::deque<InputState>& states() { return states_; }

  // Waits for the first record of each. Returns false if a stop ended the wait.
  bool open_all();
  // An open input that may have records, or null if `deadline` came first or nothing came of the wait.
  InputState* await(std::optional<ProcessingTime> deadline);

  bool checkpointed() const;
  // A stop was requested, and nothing more is to be expected.
  bool gave_up() const { return gave_up_; }

  // At the end of an incremental run, which is too short for the usual warning about a quiet input.
  void warn_of_input_far_behind() const;
  // Throws Failure for `cat one two`, whose second stream would otherwise vanish.
  void refuse_records_after_end();

 private:
  bool is_open(const InputState& state) const { return stage_.is_open(state.input.index()); }
  bool has_ended(const InputState& state) const { return stage_.has_ended(state.input.index()); }
  EventTime progress_of(const InputState& state) const { return stage_.progress_of(state.input.index()); }

  bool take_silent_as_plain();
  template <typename Wanted>
  InputState* read_from(Wanted wanted, std::optional<ProcessingTime> deadline);
  InputState* read_any_of(std::span<InputState* const> candidates, std::optional<ProcessingTime> deadline);
  std::optional<ProcessingTime> stop_deadline();
  void note_read_after_stop(const InputState& state);
  bool has_ready_input();

  Runtime& runtime_;
  const Stage& stage_;
  std::deque<InputState> states_;
  std::vector<InputState*> preferred_;
  std::vector<InputState*> readable_;
  std::vector<int> descriptors_;
  std::size_t turn_ = 0;
  std::optional<ProcessingTime> starved_since_;
  std::optional<ProcessingTime> preference_ends_;
  std::optional<ProcessingTime> stopped_at_;
  std::optional<ProcessingTime> paused_at_;
  ProcessingTime last_read_{};
  bool has_explained_wait_ = false;
  bool gave_up_ = false;
};

}  // namespace ep::run
