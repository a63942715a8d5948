#include "core/engine/input_gate.hpp"

#include <fmt/format.h>

#include "core/base/text.hpp"
#include "core/time/rfc3339.hpp"

namespace ep {

InputGate::InputGate(const StreamInfo& info)
    : watermarks_(info.input_names.size()),
      progress_(info.input_names.size()),
      is_live_(info.live),
      // A healthy live source may say nothing for 5s before it says that it is idle, or that its pipe is
      // live.
      stall_timeout_(std::chrono::seconds{info.live || info.input_names.size() == 1 ? 6 : 4}) {
  for (const std::string& name : info.input_names) inputs_.push_back({name});
}

std::string InputGate::describe_misread(std::size_t input) const {
  return fmt::format("input {} holds time back, since all its events are rejected",
                     printable(inputs_[input].name));
}

void InputGate::on_watermark(Mark mark) {
  if (is_misread(mark.input)) return;
  watermarks_.advance(mark.input, mark.time);
  progress_.advance(mark.input, mark.time);
}

void InputGate::on_complete(std::size_t input) {
  if (is_misread(input)) return note_provisional();
  watermarks_.end(input);
  progress_.end(input);
}

std::string InputGate::slowest_input() const {
  return printable(inputs_[progress_.holding_back().value_or(0)].name);
}

void InputGate::check_for_stall(std::string_view waiting, ProcessingTime now, Output& out) {
  stall_check_due_.reset();
  if (waiting.empty() || progress() != stalled_at_) {
    stalled_at_ = progress();
    stalled_since_ = now;
  }
  const std::optional<std::size_t> input = progress_.holding_back();
  if (waiting.empty() || !input || inputs_[*input].was_named) return;
  stall_check_due_ = now + kBetweenStallChecks;
  if (*stall_check_due_ - stalled_since_ < stall_timeout_ || !is_to_blame(*input, now)) return;

  inputs_[*input].was_named = true;
  if (is_misread(*input)) return out.warn(describe_misread(*input));
  const std::string state = stalled_at_ == kBeginningOfTime
                                ? "it has sent no watermark yet"
                                : "its watermark stays at " + calendar::format_rfc3339(progress_of(*input));
  const std::string_view advice =
      is_live_ ? "" : ". A quiet input is passed only in --mode real-time, after its source's --idle";
  out.warn(fmt::format("input {} holds time back, with {} waiting: {}{}", slowest_input(), waiting, state,
                       advice));
}

// An input that is busy, and behind no other, may just be a large file whose watermark comes at its end.
bool InputGate::is_to_blame(std::size_t input, ProcessingTime now) const {
  for (std::size_t other = 0; other < size(); ++other) {
    if (progress_of(other) > progress_of(input)) return true;
  }
  return now - inputs_[input].last_heard >= stall_timeout_;
}

void InputGate::save(StateWriter& out) const {
  watermarks_.save(out);
  progress_.save(out);
  for (const Input& input : inputs_) {
    out.flag(input.has_accepted);
    out.flag(input.has_rejected);
  }
}

void InputGate::restore(StateReader& in) {
  watermarks_.restore(in);
  progress_.restore(in);
  if (watermarks_.size() != size() || progress_.size() != size()) StateReader::fail();
  for (Input& input : inputs_) {
    input.has_accepted = in.version() == 1 || in.flag();
    input.has_rejected = in.version() > 1 && in.flag();
  }
}

}  // namespace ep
