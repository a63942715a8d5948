// How far time has come on a stage's inputs, each on its own and all together. It also tells the user of an
// input that keeps the others waiting.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "core/engine/operator.hpp"
#include "core/engine/watermarks.hpp"

namespace ep {

class InputGate {
 public:
  explicit InputGate(const StreamInfo& info = {});

  // Call whenever anything comes from that input.
  void on_record(std::size_t input, ProcessingTime now) {
    inputs_[input].last_heard = now;
    if (!stall_check_due_) stall_check_due_ = now + kBetweenStallChecks;
  }
  // An input of which every event is rejected is being misread. Its events could cancel any absence among
  // those of the others, so its time stands still.
  void on_event(std::size_t input, bool is_rejected) {
    (is_rejected ? inputs_[input].has_rejected : inputs_[input].has_accepted) = true;
  }
  bool is_misread(std::size_t input) const {
    return size() > 1 && inputs_[input].has_rejected && !inputs_[input].has_accepted;
  }
  std::string describe_misread(std::size_t input) const;
  void on_watermark(Mark mark);
  void on_idle(Mark mark) {
    if (!is_misread(mark.input)) progress_.advance(mark.input, mark.time);
  }
  // Only an input that is complete holds nothing back.
  void on_complete(std::size_t input);
  // See Control::is_provisional.
  void note_provisional() { is_provisional_ = true; }

  std::size_t size() const { return inputs_.size(); }
  // The least of the inputs' watermarks.
  EventTime watermark() const { return watermarks_.combined(); }
  // The same, but moved on by idle records too.
  EventTime progress() const { return progress_.combined(); }
  EventTime progress_of(std::size_t input) const { return progress_.of(input); }
  // Once all inputs are complete: how far their data goes. `newest` is the newest time of any event.
  EventTime end_of_data(EventTime newest) const {
    return is_provisional_ ? watermark() : std::max(watermark(), newest);
  }
  // The name of the input that is furthest behind, for messages.
  std::string slowest_input() const;

  std::optional<ProcessingTime> stall_check_due() const { return stall_check_due_; }
  // `waiting` says what is held up, such as "3 events", and is empty if nothing is. Names each input once.
  void check_for_stall(std::string_view waiting, ProcessingTime now, Output& out);

  void save(StateWriter& out) const;
  void restore(StateReader& in);

 private:
  static constexpr Duration kBetweenStallChecks = std::chrono::seconds{1};

  struct Input {
    std::string name;
    ProcessingTime last_heard{};
    bool was_named = false;
    bool has_accepted = false;
    bool has_rejected = false;
  };

  bool is_to_blame(std::size_t input, ProcessingTime now) const;

  std::vector<Input> inputs_;
  Watermarks watermarks_;
  Watermarks progress_;
  bool is_live_;
  bool is_provisional_ = false;

  Duration stall_timeout_;
  std::optional<ProcessingTime> stall_check_due_;
  EventTime stalled_at_ = kEndOfTime;
  ProcessingTime stalled_since_{};
};

}  // namespace ep
