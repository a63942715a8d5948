// A run of events on their way from one thread to another, with what a scan has found in them.
#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "core/base/buffer.hpp"
#include "core/base/simd.hpp"
#include "core/json/member_picker.hpp"
#include "core/stream/control.hpp"
#include "core/stream/event.hpp"

namespace ep::run {

class alignas(64) EventBlock {
 public:
  struct TimeRecord {
    std::size_t events_before;
    Control control;  // A watermark or an idle record.
  };

  std::size_t size() const { return items_.size(); }
  // Counting the records too keeps a block of tiny events from being huge.
  std::size_t bytes() const { return text_.size() + (items_.size() + time_records_.size()) * sizeof(Item); }
  bool empty() const { return items_.empty() && time_records_.empty(); }
  // Leaves `draft` empty. It is copied in bulk, because small writes to memory that another core has read
  // would each wait for it.
  void take_from(EventBlock& draft);

  // The values at `slots` are kept. There are none unless the event's fields are of its object.
  void add(const Event& event, std::span<const json::Slot> slots);
  // The same with only some of its members, which hold all those values.
  void add(const Event& event, std::span<const json::Slot> slots, json::MemberPicker& members);
  void add(const Control& time_record) { time_records_.push_back({items_.size(), time_record}); }

  // Sets all but `fields`, `input` and `line`.
  void get(std::size_t index, Event& event) const {
    const Item& item = items_[index];
    const char* const object = text_.view().data() + item.begin;
    event.object = {object, item.object_size};
    event.stream = {event.object.end(), item.stream_size};
    event.envelope = {event.stream.end(), item.envelope_size};
    item.time == kEndOfTime ? event.time.reset() : void(event.time = item.time);
  }
  bool has_values(std::size_t index) const { return items_[index].first_place != kNone; }
  void get_values(std::size_t index, std::span<std::string_view> values) const {
    const Item& item = items_[index];
    const char* const object = text_.view().data() + item.begin;
    const char* next = places_.view().data() + item.first_place;
    for (std::string_view& value : values) {
      const auto place = simd::load<Place>(std::exchange(next, next + sizeof(Place)));
      value = {object + place.begin, place.size};
    }
  }
  std::span<const TimeRecord> time_records() const { return time_records_; }

 private:
  static constexpr std::uint32_t kNone = UINT32_MAX;

  struct Item {
    EventTime time;  // kEndOfTime for none.
    std::size_t begin;
    std::size_t object_size;
    std::size_t envelope_size;
    std::uint32_t stream_size;
    std::uint32_t first_place;
  };
  // Of a value, in its object.
  struct Place {
    std::uint32_t begin;
    std::uint32_t size;
  };

  template <typename OffsetOf>
  void complete(const Event& event, std::size_t begin, std::span<const json::Slot> slots, OffsetOf offset_of);

  std::vector<Item> items_;
  Buffer places_;
  Buffer text_;
  std::vector<TimeRecord> time_records_;
};

}  // namespace ep::run
