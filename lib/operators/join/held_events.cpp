#include "operators/join/held_events.hpp"

#include <algorithm>

namespace ep::join {

void HeldEvents::push_back(HeldEvent event) {
  events_.push_back(std::move(event));
  if (events_.size() % kFanOut == 0) summarize(events_.size() - 1);
}

// The rest moves to the front once half is gone, which costs one move for each event that was popped.
void HeldEvents::pop_front() {
  std::string{}.swap(events_[first_++].record);
  if (2 * first_ < events_.size()) return;
  events_.erase(events_.begin(), events_.begin() + static_cast<std::ptrdiff_t>(first_));
  first_ = 0;
  if (events_.capacity() > 4 * std::max(events_.size(), kFanOut)) events_.shrink_to_fit();
  levels_.clear();
  for (std::size_t end = kFanOut; end <= events_.size(); end += kFanOut) summarize(end - 1);
}

void HeldEvents::retire(std::size_t position) {
  std::string{}.swap(events_[position].record);
  events_[position].bounds = Bounds::none();
  summarize(position);
}

void HeldEvents::summarize(std::size_t position) {
  for (std::size_t level = 0, block = position / kFanOut;; ++level, block /= kFanOut) {
    const std::size_t end = (block + 1) * kFanOut;
    if (end > (level == 0 ? events_.size() : levels_[level - 1].size())) return;
    Bounds bounds = Bounds::none();
    for (std::size_t i = end - kFanOut; i < end; ++i) {
      bounds.include(level == 0 ? events_[i].bounds : levels_[level - 1][i]);
    }
    if (level == levels_.size()) levels_.emplace_back();
    if (block == levels_[level].size()) levels_[level].emplace_back();
    levels_[level][block] = bounds;
  }
}

}  // namespace ep::join
