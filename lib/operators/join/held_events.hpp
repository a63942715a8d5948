// The events of one side and one key that are still in range, oldest first.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "core/engine/keyed_operator.hpp"
#include "operators/join/bounds.hpp"

namespace ep::join {

struct HeldEvent {
  EventTime deadline;  // The last time at which a partner may come.
  Rank arrival;
  Bounds bounds;
  std::string record;  // What Join::write_record() made of it.
  bool is_matched = false;
};

// Each aligned block of 16 events has the bounds of them all, and so has each block of 16 such blocks, and so
// on. A search steps over the blocks in which no event can match, so it stays quick on a hot key.
class HeldEvents {
 public:
  bool empty() const { return first_ == events_.size(); }
  // Positions lie from begin() up to end(). They stay valid until the next pop_front().
  std::size_t begin() const { return first_; }
  std::size_t end() const { return events_.size(); }
  HeldEvent& operator[](std::size_t position) { return events_[position]; }
  const HeldEvent& operator[](std::size_t position) const { return events_[position]; }
  HeldEvent& front() { return events_[first_]; }

  void push_back(HeldEvent event);
  void pop_front();
  // Frees the record of an event that is needed no more, and hides it from searches.
  void retire(std::size_t position);

  // The first position from `position` on whose bounds pass `may_match`, or end(). That test must pass for
  // any bounds that include some for which it passes.
  template <typename Test>
  std::size_t find(std::size_t position, const Test& may_match) const {
    while (position < events_.size()) {
      std::size_t skipped = 1;
      for (std::size_t level = 0, block = position; level < levels_.size() && block % kFanOut == 0; ++level) {
        block /= kFanOut;
        if (block >= levels_[level].size() || may_match(levels_[level][block])) break;
        skipped *= kFanOut;
      }
      if (skipped == 1 && may_match(events_[position].bounds)) break;
      position += skipped;
    }
    return position;
  }

 private:
  static constexpr std::size_t kFanOut = 16;

  // Works out the bounds of the full blocks that hold this position.
  void summarize(std::size_t position);

  std::vector<HeldEvent> events_;
  std::size_t first_ = 0;  // Those before it have been popped.
  std::vector<std::vector<Bounds>> levels_;
};

}  // namespace ep::join
