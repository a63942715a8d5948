// Values by key, in an order that the caller controls: for state that is forgotten oldest first.
#pragma once

#include <list>
#include <string>
#include <string_view>

#include "base/hash.hpp"

namespace ep::operators {

// An item stays at its address until it is erased.
template <typename T>
class KeyedList {
 public:
  struct Item {
    std::string key;
    T value;
  };
  using Iterator = typename std::list<Item>::iterator;

  // Roughly what an item costs beside its key's text and whatever its value owns.
  static constexpr std::size_t kItemBytes = sizeof(Item) + 128;

  Iterator begin() { return items_.begin(); }
  Iterator end() { return items_.end(); }
  auto begin() const { return items_.begin(); }
  auto end() const { return items_.end(); }
  std::size_t size() const { return items_.size(); }
  bool empty() const { return items_.empty(); }

  Iterator find(std::string_view key) {
    const auto found = index_.find(key);
    return found == index_.end() ? end() : found->second;
  }

  // `key` is new. The value may be that of an erased item, whose memory is thus used again: so reset it.
  Iterator add_last(std::string_view key) {
    if (spare_.empty()) spare_.emplace_back();
    const auto item = spare_.begin();
    items_.splice(end(), spare_, item);
    item->key = key;
    index_.emplace(item->key, item);
    return item;
  }

  void move_last(Iterator item) { items_.splice(end(), items_, item); }

  void erase(Iterator item) {
    index_.erase(item->key);
    spare_.splice(spare_.begin(), items_, item);
    if (spare_.size() > kMaxSpare) spare_.pop_back();
  }

 private:
  static constexpr std::size_t kMaxSpare = 64;

  std::list<Item> items_;
  std::list<Item> spare_;
  // Stores the hashes, so that neither probing nor growing has to follow the keys into the items.
  tsl::robin_map<std::string_view, Iterator, TextHash, std::equal_to<>,
                 std::allocator<std::pair<std::string_view, Iterator>>, true>
      index_;
};

}  // namespace ep::operators
