#include "host/run/channel_reader.hpp"

#include <numeric>

#include "core/base/error.hpp"

namespace ep::run {

ChannelReader::ChannelReader(Channel& channel, std::span<const json::Projection* const> projections,
                             ThreadPool& threads)
    : channel_(channel), threads_(threads), scratch_(threads.size()) {
  for (const json::Projection* projection : projections) {
    for (const json::Slot slot : all_.include(*projection)) slots_.push_back(slot);
  }
  in_turn_.resize(slots_.size());
  std::iota(in_turn_.begin(), in_turn_.end(), 0);
}

EventBlock& ChannelReader::receive() {
  block_ = channel_.receive();
  std::vector<EventBlock::Item>& items = block_->items;
  if (fields_.size() < items.size()) fields_.resize(items.size());
  // A stage that reads no property has nothing worth sharing.
  const Runs runs{items.size(), all_.nodes().size() > 1 ? threads_.size() : 1};
  threads_.for_each(runs.count(), [&](std::size_t run) {
    json::Fields* fields = &fields_[run * runs.length()];
    for (EventBlock::Item& item : runs.of(items, run)) scan(item, *fields++, scratch_[run]);
  });
  return *block_;
}

inline void ChannelReader::scan(EventBlock::Item& item, json::Fields& fields, json::Fields& scratch) const {
  try {
    if (item.first_value != EventBlock::kNotScanned) {
      fields.select_values(std::span{block_->values}.subspan(item.first_value), in_turn_);
    } else {
      all_.scan(item.event.object, scratch);
      fields.select_values(scratch.values(), slots_);
    }
    item.event.fields = &fields;
  } catch (const RecordError&) {
    // Ignored here: the event is left without fields, and is rejected in its turn.
  }
}

}  // namespace ep::run
