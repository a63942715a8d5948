// The result of a prescan that gives exact watermarks: for each position in a split, the oldest event time
// that is still to come. It has a bounded number of steps, however long the split is.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/base/state.hpp"
#include "core/base/time.hpp"

namespace ep::source {

class WatermarkPlan {
 public:
  // From this position on, no event is older than `time`. A position is a Kafka offset, or the number of a
  // message in its file.
  struct Step {
    std::uint64_t position;
    EventTime time;
    // Up to the next step, no event is newer than this, strays aside.
    EventTime newest = kBeginningOfTime;
  };

  // Keeps the oldest time of each block of messages. Blocks double in length when there are too many.
  class Builder {
   public:
    explicit Builder(std::size_t most_steps, std::uint64_t first_block_size = 1)
        : most_blocks_(most_steps), block_size_(first_block_size) {}

    void set_strays_after(EventTime time) { strays_after_ = time; }
    // Positions must increase. A message without a time is left out.
    void add(std::uint64_t position, EventTime time) {
      if (left_in_block_ == 0) start_block(position);
      --left_in_block_;
      if (time < blocks_.back().time) blocks_.back().time = time;
      if (time <= strays_after_) raise_to(blocks_.back().newest, time);
      raise_to(newest_, time);
      raise_to(disorder_, newest_ - time);
    }
    // Adds the messages of a builder whose position 0 is our `position`.
    void append(const Builder& later, std::uint64_t position);

    EventTime newest() const { return newest_; }
    // The most that an event was behind one before it.
    Duration disorder() const { return disorder_; }
    WatermarkPlan build() const;

   private:
    void start_block(std::uint64_t position);

    std::size_t most_blocks_;
    std::vector<Step> blocks_;
    std::uint64_t block_size_;
    std::uint64_t left_in_block_ = 0;
    EventTime newest_ = kBeginningOfTime;
    EventTime strays_after_ = kEndOfTime;
    Duration disorder_{};
  };

  // Returns the oldest time from `position` on, if that has changed since the last call.
  std::optional<EventTime> take(std::uint64_t position) {
    std::optional<EventTime> time;
    for (; !steps_.empty() && steps_.back().position <= position; steps_.pop_back()) {
      time = steps_.back().time;
      newest_ = steps_.back().newest;
    }
    return time;
  }

  // How many of the `most` positions from `position` on are sure to have only times before `time`.
  std::uint64_t count_before(EventTime time, std::uint64_t position, std::uint64_t most) const;

  // take() gives nothing before this.
  std::uint64_t next_position() const { return steps_.empty() ? UINT64_MAX : steps_.back().position; }
  bool empty() const { return steps_.empty(); }

  void save(StateWriter& out) const;
  void restore(StateReader& in);

 private:
  std::vector<Step> steps_;              // In reverse order. The first to be taken is at position 0.
  EventTime newest_ = kBeginningOfTime;  // Of the last that was taken.
};

}  // namespace ep::source
