// The reading end of a channel. It scans the events of a block in parallel, for this stage and at once for
// the stages that will get the same events.
#pragma once

#include <span>
#include <vector>

#include "core/engine/thread_pool.hpp"
#include "core/json/projection.hpp"
#include "host/run/channel.hpp"

namespace ep::run {

class ChannelReader {
 public:
  // `projections` are this stage's and then theirs.
  ChannelReader(Channel& channel, std::span<const json::Projection* const> projections, ThreadPool& threads);

  // Each event has its `fields`, unless it is malformed. They last until release().
  EventBlock& receive();
  void release() { channel_.give_back(std::move(block_)); }

 private:
  void scan(EventBlock::Item& item, json::Fields& fields, json::Fields& scratch) const;

  Channel& channel_;
  ThreadPool& threads_;
  json::Projection all_;
  std::vector<json::Slot> slots_;    // In `all_`, of the slots of each projection in turn.
  std::vector<json::Slot> in_turn_;  // 0, 1, 2 and so on, as many.

  std::unique_ptr<EventBlock> block_;
  std::vector<json::Fields> fields_;   // One for each event.
  std::vector<json::Fields> scratch_;  // One for each thread, which learns the shapes of events.
};

}  // namespace ep::run
