// The partial results of one thread for one batch: the contents of each key and pane.
//
// They pay only where many events share one. So their cost is watched, and they are given up for a while if
// it exceeds that of sending each event on its own.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/hash.hpp"
#include "core/base/hash_index.hpp"
#include "sql/aggregates/accumulator.hpp"

namespace ep::window {

template <typename Contents>
class Partials {
 public:
  struct Partial {
    std::string key;
    EventTime pane_start;
    std::uint32_t hash = 0;
    std::size_t handle = 0;  // Of the event in whose place it is sent.
    aggregates::Order earliest;
    Contents contents;
    std::size_t events = 0;
  };

  // Asked once for each event.
  bool are_worthwhile() {
    if (events_to_skip_ == 0) return true;
    --events_to_skip_;
    return false;
  }

  // For an event. A new one has this handle, and no earliest event yet.
  Partial& find_or_add(std::string_view key, EventTime pane_start, std::size_t handle) {
    ++events_;
    const auto hash =
        static_cast<std::uint32_t>(hash_bytes(key) + (pane_start.time_since_epoch().count() >> 20));
    const HashIndex::Id found = index_.find(hash, [&](HashIndex::Id id) {
      return partials_[id].key == key && partials_[id].pane_start == pane_start;
    });
    if (found != HashIndex::kNone) return partials_[found];
    index_.insert(hash, static_cast<HashIndex::Id>(partials_.size()));
    return partials_.emplace_back(Partial{std::string{key}, pane_start, hash, handle, {kEndOfTime}});
  }

  // `send(partial)` returns the number of bytes that it wrote.
  template <typename Send>
  void drain(Send send) {
    for (HashIndex::Id id = 0; id < partials_.size(); ++id) {
      cost_ += kCostOfPartial + (send(partials_[id]) / kBytesPerCost);
      index_.erase(partials_[id].hash, id);
    }
    partials_.clear();
    if (events_ < kEventsPerTrial) return;
    if (cost_ > events_) events_to_skip_ = 64 * kEventsPerTrial;
    events_ = cost_ = 0;
  }

 private:
  // Costs count in events that are sent on their own.
  static constexpr std::size_t kCostOfPartial = 3;
  static constexpr std::size_t kBytesPerCost = 32;
  static constexpr std::size_t kEventsPerTrial = 4096;

  std::vector<Partial> partials_;
  HashIndex index_;
  std::size_t events_ = 0;
  std::size_t cost_ = 0;
  std::size_t events_to_skip_ = 0;
};

}  // namespace ep::window
