// A tool's inputs together: which to read next, when a checkpoint has come from all, and when to stop
// waiting.
#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "host/run/input.hpp"

namespace ep::run {

struct Lane {
  Input input;
  EventTime newest = kBeginningOfTime;
  EventTime watermark = kBeginningOfTime;
  EventTime progress = kBeginningOfTime;  // The watermark, or a later idle time.
  // It has come to this checkpoint, and waits there for the others.
  std::optional<std::uint64_t> checkpoint;
  std::uint64_t lost_at_checkpoint = 0;  // Control::lost of its latest checkpoint record.
  bool has_been_idle = false;
  bool drained = false;  // Every whole record that was read has been taken.
  bool ended = false;

  // A pipe may turn live after its `start`, and says so with an idle record.
  bool is_live() const {
    return !input.file().is_regular() && input.start() && (input.start()->live || has_been_idle);
  }
  bool is_flowing() const { return !ended && !checkpoint; }
};

class Inputs {
 public:
  Inputs(const Settings& settings, std::vector<io::File> files, const Operator& op, Runtime& runtime);

  std::deque<Lane>& lanes() { return lanes_; }

  // Waits for the first record of each. Returns false if a stop ended the wait.
  bool open_all();
  // A flowing lane that may have records, or null if `deadline` came first or nothing came of the wait.
  Lane* await(std::optional<ProcessingTime> deadline);

  // If every lane has ended or waits at a checkpoint, lets those at the earliest one go on, and returns it.
  std::optional<std::uint64_t> take_aligned_checkpoint();

  bool all_ended() const;
  bool checkpointed() const;
  // A stop was requested, and nothing more is to be expected.
  bool gave_up() const { return gave_up_; }

  // Throws Failure for `cat one two`, whose second stream would otherwise vanish.
  void refuse_records_after_end();

 private:
  template <typename Wanted>
  Lane* read_from(Wanted wanted, std::optional<ProcessingTime> deadline);
  Lane* read_any_of(std::span<Lane* const> candidates, std::optional<ProcessingTime> deadline);
  std::optional<ProcessingTime> stop_deadline();
  bool has_ready_lane();

  Runtime& runtime_;
  bool holds_events_;
  std::deque<Lane> lanes_;
  std::vector<Lane*> preferred_;
  std::vector<Lane*> readable_;
  std::vector<int> descriptors_;
  std::size_t turn_ = 0;
  std::optional<ProcessingTime> starved_since_;
  std::optional<ProcessingTime> patience_ends_;
  std::optional<ProcessingTime> stopped_at_;
  ProcessingTime last_read_{};
  bool gave_up_ = false;
};

}  // namespace ep::run
