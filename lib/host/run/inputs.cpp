#include "host/run/inputs.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "connect/io/clock.hpp"
#include "connect/io/signals.hpp"
#include "core/base/text.hpp"

namespace ep::run {
namespace {

using namespace std::chrono_literals;

// How long the input that is behind may stay empty before a block is read from another. That bounds how fast
// the others fill memory while it is merely slow. Once it has been empty for kStarved, it may be waiting for
// them, as a branch of the same tee does, and they are read freely.
constexpr Duration kPatience = 5ms;
constexpr Duration kStarved = 3s;

// How long one of several inputs may be without its first record before it is named on stderr.
constexpr Duration kOpeningSilence = 4s;

// After a stop: how long a stream may be silent before its `end`.
constexpr Duration kStreamSilence = 5s;
// Plain JSON Lines has no `end`. A tool that holds events gives up first, so that the next still gets them.
constexpr Duration kPlainSilence = 1s;
constexpr Duration kPlainSilenceWhenHolding = 250ms;

// How long to wait for the end of file that normally comes right behind `end`.
constexpr Duration kAfterEnd = 100ms;

}  // namespace

Inputs::Inputs(const Settings& settings, std::vector<io::File> files, const Operator& op, Runtime& runtime)
    : runtime_(runtime), holds_events_(op.has_state()) {
  for (io::File& file : files) {
    lanes_.push_back({.input = Input{settings, lanes_.size(), std::move(file), op.projection(), runtime}});
  }
}

bool Inputs::open_all() {
  const auto is_silent = [](const Lane& lane) { return !lane.input.opened(); };
  std::optional<ProcessingTime> warning_due;
  if (lanes_.size() > 1) warning_due = io::now() + kOpeningSilence;
  while (!gave_up_) {
    for (Lane& lane : lanes_) lane.input.read_opening();
    const auto silent = std::find_if(lanes_.begin(), lanes_.end(), is_silent);
    if (silent == lanes_.end()) return true;
    if (warning_due && *warning_due <= io::now()) {
      runtime_.warn(
          fmt::format("input {} holds time back: it has sent nothing yet", printable(silent->input.label())));
      warning_due.reset();
    }
    read_from(is_silent, warning_due);
  }
  return false;
}

Lane* Inputs::await(std::optional<ProcessingTime> deadline) {
  EventTime behind = kEndOfTime;
  for (Lane& lane : lanes_) {
    if (!lane.is_flowing()) continue;
    if (!lane.drained) return &lane;
    behind = std::min(behind, lane.progress);
  }
  Lane* const read =
      read_from([&](const Lane& lane) { return lane.is_flowing() && lane.progress == behind; }, deadline);
  return read != nullptr && read->is_flowing() ? read : nullptr;
}

// Reads a block, from a wanted lane if one has any in time. What is read from a waiting lane stays in its
// buffer.
template <typename Wanted>
Lane* Inputs::read_from(Wanted wanted, std::optional<ProcessingTime> deadline) {
  const std::optional<ProcessingTime> give_up_at = stop_deadline();
  gave_up_ = give_up_at && *give_up_at <= io::now() && !has_ready_lane();
  if (gave_up_) return nullptr;
  deadline = earlier(deadline, give_up_at);

  preferred_.clear();
  readable_.clear();
  ++turn_;  // Equals take turns.
  for (std::size_t i = 0; i < lanes_.size(); ++i) {
    Lane& lane = lanes_[(turn_ + i) % lanes_.size()];
    if (!lane.ended && !lane.input.saw_end_of_file())
      (wanted(lane) ? preferred_ : readable_).push_back(&lane);
  }
  if (!readable_.empty()) {
    const ProcessingTime now = io::now();
    if (!starved_since_) starved_since_ = now;
    if (!patience_ends_) patience_ends_ = now - *starved_since_ < kStarved ? now + kPatience : now;
    if (now < *patience_ends_) {
      readable_.clear();
      deadline = earlier(deadline, patience_ends_);
    }
  }
  readable_.insert(readable_.begin(), preferred_.begin(), preferred_.end());

  Lane* const lane = read_any_of(readable_, deadline);
  if (lane != nullptr) patience_ends_.reset();
  if (lane != nullptr && wanted(*lane)) starved_since_.reset();
  return lane;
}

Lane* Inputs::read_any_of(std::span<Lane* const> candidates, std::optional<ProcessingTime> deadline) {
  descriptors_.clear();
  for (const Lane* lane : candidates) descriptors_.push_back(lane->input.descriptor());
  const std::optional<std::size_t> ready = runtime_.wait(descriptors_, deadline);
  if (!ready) return nullptr;
  Lane& lane = *candidates[*ready];
  lane.input.fill();
  lane.drained = false;
  if (stopped_at_) last_read_ = io::now();
  return &lane;
}

// Time spent blocked on the output is not silence of the input.
bool Inputs::has_ready_lane() {
  descriptors_.clear();
  for (const Lane& lane : lanes_) {
    const bool awaited = !lane.ended && lane.input.start() && !lane.input.file().is_regular();
    if (awaited) descriptors_.push_back(lane.input.descriptor());
  }
  return runtime_.wait(descriptors_, io::now()).has_value();
}

std::optional<ProcessingTime> Inputs::stop_deadline() {
  if (!io::stop_requested()) return std::nullopt;
  if (!stopped_at_) stopped_at_ = last_read_ = io::now();
  ProcessingTime deadline = *stopped_at_;
  for (const Lane& lane : lanes_) {
    const Input& input = lane.input;
    // With a file or a terminal this tool is the source, and stops where it is.
    if (lane.ended || input.file().is_regular() || input.file().is_terminal()) continue;
    const Duration plain_silence = holds_events_ ? kPlainSilenceWhenHolding : kPlainSilence;
    const bool plain = input.opened() && !input.start();
    deadline = std::max(deadline, plain ? std::min(last_read_ + plain_silence, *stopped_at_ + kStreamSilence)
                                        : last_read_ + kStreamSilence);
  }
  return deadline;
}

std::optional<std::uint64_t> Inputs::take_aligned_checkpoint() {
  std::optional<std::uint64_t> earliest;
  for (const Lane& lane : lanes_) {
    if (lane.is_flowing()) return std::nullopt;
    if (lane.checkpoint) earliest = std::min(earliest.value_or(*lane.checkpoint), *lane.checkpoint);
  }
  for (Lane& lane : lanes_) {
    if (lane.checkpoint == earliest) lane.checkpoint.reset();
  }
  return earliest;
}

bool Inputs::all_ended() const {
  return std::all_of(lanes_.begin(), lanes_.end(), [](const Lane& lane) { return lane.ended; });
}

bool Inputs::checkpointed() const { return lanes_[0].input.start() && lanes_[0].input.start()->origin; }

void Inputs::refuse_records_after_end() {
  const ProcessingTime deadline = io::now() + kAfterEnd;
  for (Lane& lane : lanes_) {
    Lane* const only = &lane;
    while (!lane.input.has_unread() && !lane.input.saw_end_of_file() && read_any_of({&only, 1}, deadline)) {
    }
    if (lane.input.has_unread()) {
      throw Failure{fmt::format("{}, line {}: records follow the end of the stream; ep-merge joins streams",
                                printable(lane.input.label()), lane.input.line_number() + 1)};
    }
  }
}

}  // namespace ep::run
