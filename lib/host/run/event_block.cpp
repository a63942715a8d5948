#include "host/run/event_block.hpp"

#include <cstring>

#include "core/base/text.hpp"

namespace ep::run {
namespace {

void move_bytes(Buffer& from, Buffer& to) {
  to.clear();
  to.append(from.view());
  from.clear();
}

}  // namespace

void EventBlock::take_from(EventBlock& draft) {
  items_ = draft.items_;
  draft.items_.clear();
  move_bytes(draft.places_, places_);
  move_bytes(draft.text_, text_);
  time_records_.swap(draft.time_records_);
  draft.time_records_.clear();
}

// The event's object has been appended to the text at `begin`.
template <typename OffsetOf>
void EventBlock::complete(const Event& event, std::size_t begin, std::span<const json::Slot> slots,
                          OffsetOf offset_of) {
  const std::size_t object_size = text_.size() - begin;
  const bool has_values = !slots.empty() && object_size < kNone;
  Item& item = items_.emplace_back();
  item.time = event.time ? *event.time : kEndOfTime;
  item.begin = begin;
  item.object_size = object_size;
  item.envelope_size = event.envelope.size();
  item.stream_size = static_cast<std::uint32_t>(event.stream.size());
  item.first_place = has_values ? static_cast<std::uint32_t>(places_.size()) : kNone;
  text_.append(event.stream);
  text_.append(event.envelope);
  if (!has_values) return;

  const std::string_view* const values = event.fields->values().data();
  char* next = places_.room(slots.size() * sizeof(Place));
  for (const json::Slot slot : slots) {
    const std::string_view value = values[slot];
    Place place{0, static_cast<std::uint32_t>(value.size())};
    if (value.size() == event.object.size()) {
      place.size = static_cast<std::uint32_t>(object_size);
    } else if (!value.empty()) {
      place.begin = static_cast<std::uint32_t>(offset_of(value));
    }
    std::memcpy(std::exchange(next, next + sizeof place), &place, sizeof place);
  }
  places_.commit(slots.size() * sizeof(Place));
}

[[gnu::flatten]] void EventBlock::add(const Event& event, std::span<const json::Slot> slots) {
  // Written as text, an object without members would lose its blanks beside `_ep`.
  const bool is_blank = event.object[1] != '"' && event.time && trim(event.object.substr(1)) == "}";
  const std::size_t begin = text_.size();
  text_.append(is_blank ? "{}" : event.object);
  complete(event, begin, slots, [&](std::string_view value) { return value.data() - event.object.data(); });
}

[[gnu::flatten]] void EventBlock::add(const Event& event, std::span<const json::Slot> slots,
                                      json::MemberPicker& members) {
  const std::size_t begin = text_.size();
  members.append(text_, event.object, *event.fields);
  complete(event, begin, slots, [&](std::string_view value) { return members.offset_of(value); });
}

}  // namespace ep::run
