#include "host/source/made_events.hpp"

#include <utility>

#include "core/base/text.hpp"

namespace ep::source {

void MadeEvents::make(std::span<const MessageBlock::Entry> entries, EventMaker& replica,
                      std::span<const json::Slot> slots) {
  text_.clear();
  counts_.clear();
  events_.clear();
  values_.clear();
  slots_ = slots.size();
  formats::Message message;
  const formats::Message* copied = nullptr;
  for (const MessageBlock::Entry& entry : entries) {
    if (std::exchange(copied, entry.message) != entry.message) message = *entry.message;
    entry.complete(message);
    const std::size_t before = events_.size();
    if (message.control != nullptr || !add_events(message, replica, slots)) {
      events_.resize(before);
      values_.resize(before * slots.size());
    }
    counts_.push_back(static_cast<std::uint32_t>(events_.size() - before));
  }
}

bool MadeEvents::add_events(const formats::Message& message, EventMaker& replica,
                            std::span<const json::Slot> slots) {
  for (bool is_first = true; is_first || replica.has_more(); is_first = false) {
    const Event* event = replica.try_make(message, is_first);
    if (event == nullptr) return false;
    keep(*event, message, slots);
  }
  return true;
}

void MadeEvents::keep(const Event& event, const formats::Message& message,
                      std::span<const json::Slot> slots) {
  Event& kept = events_.emplace_back(event);
  if (!lies_within(event.object, message.payload.value_or(""))) kept.object = text_.keep(event.object);
  kept.envelope = text_.keep(event.envelope);
  // An edit leaves the fields with the text that was scanned.
  const std::span<const std::string_view> found = event.fields->values();
  const bool has_fields =
      !slots.empty() && found[0].data() == event.object.data() && found[0].size() == event.object.size();
  kept.fields = has_fields ? &fields_ : nullptr;
  for (const json::Slot slot : slots) {
    const bool is_there = has_fields && !found[slot].empty();
    values_.emplace_back(is_there ? kept.object.data() + (found[slot].data() - event.object.data()) : nullptr,
                         is_there ? found[slot].size() : 0);
  }
}

}  // namespace ep::source
