#include "host/run/inputs.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "connect/io/clock.hpp"
#include "connect/io/pipe_note.hpp"
#include "connect/io/signals.hpp"
#include "core/base/text.hpp"

namespace ep::run {
namespace {

using namespace std::chrono_literals;

// How long the input that is behind may stay empty before a block is read from another. That bounds how fast
// the others fill memory while it is merely slow. Once it has been empty for kStarved, it may be waiting for
// them, as a branch of the same tee does, and they are read freely.
constexpr Duration kPreference = 5ms;
constexpr Duration kStarved = 3s;

// How long one of several inputs may be without its first record before it is named on stderr.
constexpr Duration kOpeningSilence = 4s;

// After a stop: how long a stream may be silent before its `end`, and how long a paused tool waits for that.
constexpr Duration kStreamSilence = 5s;
// Plain JSON Lines has no `end`. A tool that holds events gives up first, so that the next still gets them.
constexpr Duration kPlainSilence = 1s;
constexpr Duration kPlainSilenceWhenHolding = 250ms;

// How long to wait for the end of file that normally comes right behind `end`.
constexpr Duration kAfterEnd = 100ms;

}  // namespace

Inputs::Inputs(const Settings& settings, std::vector<io::File> files, const json::Projection& projection,
               const Stage& stage, Runtime& runtime)
    : runtime_(runtime), stage_(stage) {
  for (io::File& file : files) {
    states_.push_back({.input = Input{settings, states_.size(), std::move(file), projection, runtime}});
  }
}

bool Inputs::open_all() {
  const auto is_silent = [](const InputState& state) { return !state.input.opened(); };
  const ProcessingTime began = io::now();
  std::optional<ProcessingTime> warning_due;
  if (states_.size() > 1) warning_due = began + kOpeningSilence;
  while (!gave_up_) {
    for (InputState& state : states_) state.input.read_opening();
    const auto silent = std::find_if(states_.begin(), states_.end(), is_silent);
    if (silent == states_.end()) return true;
    if (io::now() >= began + kOpeningSilence && take_silent_as_plain()) return true;
    if (warning_due && *warning_due <= io::now()) {
      runtime_.warn(
          fmt::format("input {} holds time back: it has sent nothing yet", printable(silent->input.label())));
      warning_due.reset();
    }
    read_from(is_silent, warning_due);
  }
  return false;
}

// A quiet `tail -f` must not hold a busy one back. One of our tools would have left a note.
bool Inputs::take_silent_as_plain() {
  const auto is_plain_pipe = [](const InputState& state) {
    return state.input.opened() && state.input.file().is_pipe() && !state.input.saw_end_of_file();
  };
  const auto may_be_framed = [](const InputState& state) {
    if (state.input.opened()) return state.input.start().has_value();
    const std::optional<std::string> pipe = io::pipe_id("-", state.input.descriptor());
    return pipe && io::find_note(*pipe);
  };
  if (std::ranges::any_of(states_, may_be_framed) || std::ranges::none_of(states_, is_plain_pipe))
    return false;
  for (InputState& state : states_) state.input.open_as_plain();
  return true;
}

InputState* Inputs::await(std::optional<ProcessingTime> deadline) {
  EventTime behind = kEndOfTime;
  for (InputState& state : states_) {
    if (!is_open(state)) continue;
    if (!state.drained) return &state;
    behind = std::min(behind, progress_of(state));
  }
  InputState* const read = read_from(
      [&](const InputState& state) { return is_open(state) && progress_of(state) == behind; }, deadline);
  return read != nullptr && is_open(*read) ? read : nullptr;
}

// Reads a block, from a wanted input if one has any in time. What is read from a waiting input stays in its
// buffer.
template <typename Wanted>
InputState* Inputs::read_from(Wanted wanted, std::optional<ProcessingTime> deadline) {
  const std::optional<ProcessingTime> give_up_at = stop_deadline();
  if (stage_.is_paused() && !paused_at_) paused_at_ = io::now();
  gave_up_ = (give_up_at && *give_up_at <= io::now() && !has_ready_input()) ||
             (paused_at_ && *paused_at_ + kStreamSilence <= io::now());
  if (gave_up_) return nullptr;
  deadline = earlier(deadline, give_up_at);

  preferred_.clear();
  readable_.clear();
  ++turn_;  // Equals take turns.
  for (std::size_t i = 0; i < states_.size(); ++i) {
    InputState& state = states_[(turn_ + i) % states_.size()];
    if (!has_ended(state) && !state.input.saw_end_of_file())
      (wanted(state) ? preferred_ : readable_).push_back(&state);
  }
  if (!readable_.empty()) {
    const ProcessingTime now = io::now();
    if (!starved_since_) starved_since_ = now;
    if (!preference_ends_) preference_ends_ = now - *starved_since_ < kStarved ? now + kPreference : now;
    if (now < *preference_ends_) {
      readable_.clear();
      deadline = earlier(deadline, preference_ends_);
    }
  }
  readable_.insert(readable_.begin(), preferred_.begin(), preferred_.end());

  InputState* const state = read_any_of(readable_, deadline);
  if (state != nullptr) preference_ends_.reset();
  if (state != nullptr && wanted(*state)) starved_since_.reset();
  return state;
}

InputState* Inputs::read_any_of(std::span<InputState* const> candidates,
                                std::optional<ProcessingTime> deadline) {
  descriptors_.clear();
  for (const InputState* state : candidates) descriptors_.push_back(state->input.descriptor());
  const std::optional<std::size_t> ready = runtime_.wait(descriptors_, deadline);
  if (!ready) return nullptr;
  InputState& state = *candidates[*ready];
  state.input.fill();
  state.drained = false;
  if (stopped_at_) note_read_after_stop(state);
  return &state;
}

// A signal to one tool, as from `kill $!`, would otherwise seem to do nothing.
void Inputs::note_read_after_stop(const InputState& state) {
  last_read_ = io::now();
  if (!state.is_live() || last_read_ - *stopped_at_ < kStreamSilence ||
      std::exchange(has_explained_wait_, true))
    return;
  runtime_.warn("waiting for the source to stop, so that nothing is lost; signal it too, or this tool again");
}

// Time spent blocked on the output is not silence of the input.
bool Inputs::has_ready_input() {
  descriptors_.clear();
  for (const InputState& state : states_) {
    const bool awaited = !has_ended(state) && state.input.start() && !state.input.file().is_regular();
    if (awaited) descriptors_.push_back(state.input.descriptor());
  }
  return runtime_.wait(descriptors_, io::now()).has_value();
}

std::optional<ProcessingTime> Inputs::stop_deadline() {
  if (!io::stop_requested()) return std::nullopt;
  if (!stopped_at_) stopped_at_ = last_read_ = io::now();
  ProcessingTime deadline = *stopped_at_;
  for (const InputState& state : states_) {
    const Input& input = state.input;
    // With a file or a terminal this tool is the source, and stops where it is.
    if (has_ended(state) || input.file().is_regular() || input.file().is_terminal()) continue;
    const Duration plain_silence = stage_.has_state() ? kPlainSilenceWhenHolding : kPlainSilence;
    const bool plain = input.opened() && !input.start();
    deadline = std::max(deadline, plain ? std::min(last_read_ + plain_silence, *stopped_at_ + kStreamSilence)
                                        : last_read_ + kStreamSilence);
  }
  return deadline;
}

bool Inputs::checkpointed() const { return states_[0].input.start() && states_[0].input.start()->origin; }

void Inputs::warn_of_input_far_behind() const {
  constexpr Duration kFar = std::chrono::minutes{10};
  const auto [slowest, fastest] =
      std::ranges::minmax_element(states_, {}, [&](const InputState& state) { return progress_of(state); });
  if (progress_of(*slowest) + kFar >= progress_of(*fastest)) return;
  runtime_.warn(
      fmt::format("input {} holds time back, since it has no newer event; with a time for --to, such as 1m, "
                  "its source moves on without one",
                  printable(slowest->input.label())));
}

void Inputs::refuse_records_after_end() {
  const ProcessingTime deadline = io::now() + kAfterEnd;
  for (InputState& state : states_) {
    InputState* const only = &state;
    while (!state.input.has_unread() && !state.input.saw_end_of_file() && read_any_of({&only, 1}, deadline)) {
    }
    if (state.input.has_unread()) {
      throw Failure{fmt::format("{}, line {}: records follow the end of the stream; ep-merge joins streams",
                                printable(state.input.label()), state.input.line_number() + 1)};
    }
  }
}

}  // namespace ep::run
