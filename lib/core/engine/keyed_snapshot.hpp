// What a checkpoint holds of a keyed stage: a small head, which is saved whole each time, and a log of
// changes to its keys and its waiting events. Nothing in either depends on the number of threads.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <vector>

#include "core/engine/input_gate.hpp"
#include "core/engine/keyed_operator.hpp"
#include "core/state/change_log.hpp"

namespace ep {

// The input's number stands above these bits of a sequence, so that ties go by input and then by arrival.
inline constexpr int kArrivalBits = 47;

// The head. The results that wait for delivery, and what KeyedLogic::save() writes, follow it.
struct KeyedProgress {
  explicit KeyedProgress(const StreamInfo& info = {});

  InputGate gate;
  std::optional<Needs::Order> order;     // Settled by the first event.
  EventTime clock = kBeginningOfTime;    // The latest time of any arrival or watermark, or the wall clock.
  EventTime newest = kBeginningOfTime;   // Of any event.
  EventTime written = kBeginningOfTime;  // The last watermark that was passed on.
  std::vector<std::uint64_t> sequences;  // For each input, that of its next arrival.

  // The log still has arrivals that were handled since. In each group they are those before this rank.
  std::array<Rank, kKeyGroups> handled_until;
  // The log is compacted by writing each group anew into a fresh segment, a few at each checkpoint.
  std::size_t compacted_groups = kKeyGroups;
  std::uint64_t segment_bytes = 0;

  void save(StateWriter& out) const;
  void restore(StateReader& in);
};

// The records of the log. A later one for a key replaces an earlier one.
class ChangeWriter {
 public:
  explicit ChangeWriter(ChangeLog& log) : log_(log) {}

  template <typename SaveState>
  void put_key(std::string_view key, std::optional<Rank> timer, SaveState save_state) {
    state_.buffer().clear();
    save_state(state_);
    put_saved_key(key, timer, state_.bytes());
  }
  void erase_key(std::string_view key);
  void put_arrival(std::string_view key, Rank rank, std::string_view payload);
  void clear_group(std::size_t group);

  // Call at the end, and before a new segment.
  void flush();
  std::uint64_t bytes() const { return flushed_ + chunk_.bytes().size(); }

 private:
  void put_saved_key(std::string_view key, std::optional<Rank> timer, std::string_view state);
  void flush_if_full();

  ChangeLog& log_;
  StateWriter chunk_;
  StateWriter state_;
  std::uint64_t flushed_ = 0;
};

struct ChangeVisitor {
  std::function<void(HashedKey, std::optional<Rank> timer, StateReader& state)> put_key;
  std::function<void(HashedKey)> erase_key;
  std::function<void(HashedKey, Rank, std::string_view payload)> put_arrival;
  std::function<void(std::size_t)> clear_group;
};

void replay_changes(ChangeLog& log, const ChangeVisitor& visitor);

}  // namespace ep
