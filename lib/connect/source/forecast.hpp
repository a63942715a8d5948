// What a look-ahead leaves for exact watermarks: at each point in a file, the oldest time that is still to
// come. It has a bounded number of steps, however long the file.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "core/base/state.hpp"
#include "core/base/time.hpp"

namespace ep::source {

class Forecast {
 public:
  // From this message on (counted from 0), no event is older than `time`.
  struct Step {
    std::uint64_t message;
    EventTime time;
  };

  // Keeps the oldest time of each block of messages. Blocks double in length when there are too many.
  class Builder {
   public:
    explicit Builder(std::size_t most_steps) : most_blocks_(most_steps) {}

    // Every message is added, with or without a time.
    void add(std::optional<EventTime> time) {
      if (messages_++ == block_end_) start_block();
      if (time) blocks_.back().time = std::min(blocks_.back().time, *time);
    }
    // Adds the messages that another builder has seen, which follow ours. Then only build() may be called.
    void append(const Builder& later);
    Forecast build() const;

   private:
    void start_block();

    std::size_t most_blocks_;
    std::vector<Step> blocks_;
    std::uint64_t messages_ = 0;
    std::uint64_t block_size_ = 1;
    std::uint64_t block_end_ = 0;
  };

  // The new bound, if one begins at `message`. Ask for each message in turn.
  std::optional<EventTime> take(std::uint64_t message) {
    if (steps_.empty() || steps_.back().message != message) return std::nullopt;
    const EventTime time = steps_.back().time;
    steps_.pop_back();
    return time;
  }

  bool empty() const { return steps_.empty(); }

  void save(StateWriter& out) const;
  void restore(StateReader& in);

 private:
  std::vector<Step> steps_;  // The last comes first.
};

}  // namespace ep::source
