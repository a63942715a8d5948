// The slots of a bucket, with the one whose run is next to lose a start on top. A fork may belong anywhere in
// that order, which would cost a tree a cache miss at each level, but costs a heap a step or two.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "operators/detect/matcher/hash_multimap.hpp"
#include "operators/detect/matcher/run.hpp"

namespace ep::pattern {

class StartHeap {
 public:
  using Item = std::pair<StartId, Slot>;  // With the last start that may expire without concerning it.

  std::size_t size() const { return items_.size(); }
  const Item& top() const { return items_.front(); }
  const std::vector<Item>& unordered() const { return items_; }
  std::vector<Item> sorted() const {
    std::vector<Item> items = items_;
    std::ranges::sort(items);
    return items;
  }

  void insert(StartId after, Slot slot) {
    if (slot >= places_.size()) places_.resize(slot + 1);
    items_.emplace_back();
    settle(items_.size() - 1, {after, slot});
  }
  void change(StartId after, Slot slot) { settle(places_[slot], {after, slot}); }
  void erase(Slot slot) {
    const Item last = items_.back();
    items_.pop_back();
    if (last.second != slot) settle(places_[slot], last);
  }

 private:
  // Puts `item` where it belongs, given that `place` is free.
  void settle(std::size_t place, Item item) {
    for (; place > 0 && item < items_[(place - 1) / 2]; place = (place - 1) / 2)
      put(place, items_[(place - 1) / 2]);
    for (std::size_t child = (2 * place) + 1; child < size(); child = (2 * place) + 1) {
      if (child + 1 < size() && items_[child + 1] < items_[child]) ++child;
      if (item < items_[child]) break;
      put(std::exchange(place, child), items_[child]);
    }
    put(place, item);
  }
  void put(std::size_t place, Item item) {
    items_[place] = item;
    places_[item.second] = static_cast<Slot>(place);
  }

  std::vector<Item> items_;
  std::vector<Slot> places_;  // By slot.
};

}  // namespace ep::pattern
