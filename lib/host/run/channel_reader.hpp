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

  // Whether each event lasts until release(). If not, it dies when the next is asked for.
  bool keeps_events() const { return threads_.size() > 1; }

  const EventBlock& receive();
  // It has its `fields`, unless it is malformed.
  Event& event(std::size_t index) {
    if (keeps_events()) return events_[index].event;
    unpack(index, events_.front(), scratch_.front());
    return events_.front().event;
  }
  void note_all_properties_met() { channel_.note_all_properties_met(); }
  void release() { channel_.give_back(std::move(block_)); }

 private:
  struct Unpacked {
    Event event;
    json::Fields fields;
  };

  void unpack(std::size_t index, Unpacked& into, json::Fields& scratch) const {
    block_->get(index, into.event);
    into.event.fields = &into.fields;
    if (!block_->has_values(index)) return scan(into, scratch);
    block_->get_values(index, into.fields.values_to_set(slots_.size()));
  }
  void scan(Unpacked& into, json::Fields& scratch) const;

  Channel& channel_;
  ThreadPool& threads_;
  json::Projection all_;
  std::vector<json::Slot> slots_;  // In `all_`, of the slots of each projection in turn.

  std::unique_ptr<EventBlock> block_;
  std::vector<Unpacked> events_ = std::vector<Unpacked>(1);
  std::vector<json::Fields> scratch_;  // One for each thread, which learns the shapes of events.
};

}  // namespace ep::run
