#include "host/run/channel_destination.hpp"

namespace ep::run {

inline EventBlock& ChannelDestination::block_with_room(std::size_t bytes) {
  if (!draft_.empty() && draft_.bytes() + bytes > channel_.block_bytes()) flush();
  return draft_;
}

// A source edits an event after its scan, so the fields may be those of another text.
inline bool ChannelDestination::is_scanned(const Event& event) const {
  return event.fields != nullptr && event.fields->values().size() > last_slot_ &&
         event.fields->is_of(event.object);
}

void ChannelDestination::begin(const std::optional<Control>& start) {
  if (pruning_ && pruning_->are_events_held && start && start->origin) pruning_.reset();
  pipe_.begin(start);
}

void ChannelDestination::write(const Event& event) {
  EventBlock& block = block_with_room(event.object.size());
  if (!is_scanned(event)) return block.add(event, {});
  is_pruning_ ? block.add(event, passed_on_, pruning_->members) : block.add(event, passed_on_);
}

void ChannelDestination::write(const Control& control) {
  if (control.kind == Control::Kind::kWatermark || control.kind == Control::Kind::kIdle) {
    block_with_room(0).add(control);
  } else {
    flush();
    pipe_.write(control);
  }
}

[[gnu::noinline]] void ChannelDestination::flush() {
  if (!draft_.empty()) {
    std::unique_ptr<EventBlock> block = channel_.take_empty();
    block->take_from(draft_);
    channel_.send(std::move(block));
    pipe_.write_lines(kBlockLine);
    pipe_.write_lines("\n");
    is_pruning_ = pruning_ && pruning_->may_begin();
  }
  pipe_.flush();
}

void ChannelDestination::close() {
  flush();
  pipe_.close();
}

}  // namespace ep::run
