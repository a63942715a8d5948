#include "host/run/channel_destination.hpp"

#include <algorithm>

#include "core/base/text.hpp"

namespace ep::run {

inline EventBlock& ChannelDestination::block_with_room(std::size_t bytes) {
  // Counting the items too keeps a block of tiny events from being huge.
  const auto size_of = [](const EventBlock& block) {
    return block.text.size() + (block.items.size() + block.time_records.size()) * 32;
  };
  if (block_ && size_of(*block_) + bytes > channel_.block_bytes()) flush();
  if (!block_) {
    block_ = channel_.take_empty();
    block_->text.room(std::max(bytes, channel_.block_bytes()));
  }
  return *block_;
}

// A source edits an event after its scan, so the fields may be those of another text.
inline bool ChannelDestination::is_scanned(const Event& event) const {
  if (event.fields == nullptr || event.fields->values().size() <= last_slot_) return false;
  const std::string_view scanned = (*event.fields)[0];
  return scanned.data() == event.object.data() && scanned.size() == event.object.size();
}

void ChannelDestination::write(const Event& event) {
  EventBlock& block = block_with_room(event.object.size() + event.stream.size() + event.envelope.size());
  const auto copy = [&](std::string_view text) {
    block.text.append(text);
    return std::string_view{block.text.data() + block.text.size() - text.size(), text.size()};
  };
  // Written as text, an object without members would lose its blanks beside `_ep`.
  const bool is_blank = event.object[1] != '"' && event.time && trim(event.object.substr(1)) == "}";
  const std::string_view object = copy(is_blank ? "{}" : event.object);
  EventBlock::Item& item = block.items.emplace_back(
      EventBlock::Item{{object, event.time, copy(event.stream), copy(event.envelope)}});

  if (is_blank || !is_scanned(event)) return;
  item.first_value = block.values.size();
  for (const json::Slot slot : passed_on_) {
    const std::string_view value = (*event.fields)[slot];
    block.values.push_back(
        value.empty()
            ? value
            : object.substr(static_cast<std::size_t>(value.data() - event.object.data()), value.size()));
  }
}

void ChannelDestination::write(const Control& control) {
  if (control.kind == Control::Kind::kWatermark || control.kind == Control::Kind::kIdle) {
    EventBlock& block = block_with_room(0);
    block.time_records.push_back({block.items.size(), control});
  } else {
    flush();
    pipe_.write(control);
  }
}

void ChannelDestination::flush() {
  if (block_) {
    channel_.send(std::move(block_));
    pipe_.write_lines(kBlockLine);
    pipe_.write_lines("\n");
  }
  pipe_.flush();
}

void ChannelDestination::close() {
  flush();
  pipe_.close();
}

}  // namespace ep::run
