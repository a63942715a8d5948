#include "operators/join/held_events.hpp"

#include <algorithm>
#include <utility>

namespace ep::join {

void HeldEvents::push_back(HeldEvent event) {
  for (BoundsIndex& index : indexes_) index.insert(end(), event.summary());
  events_.push_back(std::move(event));
}

// The rest moves to the front once half is gone, which costs one move for each event that was popped.
void HeldEvents::pop_front() {
  constexpr std::size_t kSmallCapacity = 64;
  retire(first_++);
  if (2 * (first_ - erased_) < events_.size()) return;
  events_.erase(events_.begin(), events_.begin() + static_cast<std::ptrdiff_t>(first_ - erased_));
  erased_ = first_;
  if (events_.capacity() > std::max(4 * events_.size(), kSmallCapacity)) events_.shrink_to_fit();
  if (empty()) indexes_.clear();
}

void HeldEvents::retire(std::size_t position) {
  HeldEvent& event = (*this)[position];
  for (BoundsIndex& index : indexes_) index.erase(position, event.summary());
  std::string{}.swap(event.data);
}

void HeldEvents::index_up_to(std::size_t alternative) {
  while (indexes_.size() <= alternative) {
    BoundsIndex& index = indexes_.emplace_back(indexes_.size());
    for (std::size_t position = begin(); position < end(); ++position) {
      index.insert(position, (*this)[position].summary());
    }
  }
}

}  // namespace ep::join
