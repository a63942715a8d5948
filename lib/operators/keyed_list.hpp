// Values by key, in an order that the caller controls: for state that is forgotten oldest first.
//
// With many keys the cost is all cache misses. So the order lies in one small array rather than in the items,
// the index holds hashes, and an erased item is kept for the next key.
#pragma once

#include <tsl/robin_set.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/hash.hpp"

namespace ep::operators {

template <typename T>
class KeyedList {
 public:
  // Stays at its address.
  struct Item {
    std::string key;
    std::uint32_t hash = 0;
    std::uint32_t link = 0;
    T value;
  };

  // Roughly what an item costs beside its key's text and whatever its value owns.
  static constexpr std::size_t kItemBytes = sizeof(Item) + 96;

  std::size_t size() const { return index_.size(); }
  bool empty() const { return index_.empty(); }
  // Of a list that is not empty.
  Item& first() const { return *links_[links_[kEnds].next].item; }

  template <typename Visit>
  void for_each(const Visit& visit) const {
    for (std::uint32_t link = links_[kEnds].next; link != kEnds; link = links_[link].next)
      visit(*links_[link].item);
  }

  // Null if there is none.
  Item* find(std::string_view key) const {
    const auto found = index_.find(key);
    if (found == index_.end()) return nullptr;
    __builtin_prefetch(&links_[(*found)->link]);
    return *found;
  }

  // `key` is new. The value may be that of an erased item, so reset it.
  Item& add_last(std::string_view key) {
    if (spare_.empty()) {
      spare_.push_back(links_.emplace_back(Link{std::make_unique<Item>()}).item.get());
      spare_.back()->link = static_cast<std::uint32_t>(links_.size() - 1);
    }
    Item& item = *spare_.back();
    spare_.pop_back();
    item.key = key;
    item.hash = Hash{}(key);
    index_.insert(&item);
    link_last(item.link);
    return item;
  }

  void move_last(const Item& item) {
    unlink(item.link);
    link_last(item.link);
  }

  void erase(Item& item) {
    index_.erase(&item);
    unlink(item.link);
    __builtin_prefetch(links_[links_[kEnds].next].item.get());  // Most likely the next to go.
    spare_.push_back(&item);
  }

 private:
  // The link without an item, which joins the two ends.
  static constexpr std::uint32_t kEnds = 0;

  struct Link {
    std::unique_ptr<Item> item;
    std::uint32_t previous = kEnds;
    std::uint32_t next = kEnds;
  };
  struct Hash {
    std::uint32_t operator()(std::string_view key) const {
      return static_cast<std::uint32_t>(hash_bytes(key));
    }
    std::uint32_t operator()(const Item* item) const { return item->hash; }
  };
  struct Equal {
    using is_transparent = void;
    // The hashes agree, so this is nearly surely the item. Fetch all of it along with its key.
    bool operator()(const Item* item, std::string_view key) const {
      constexpr std::size_t kCacheLine = 64;
      for (std::size_t offset = kCacheLine; offset < sizeof(Item) + kCacheLine; offset += kCacheLine) {
        __builtin_prefetch(reinterpret_cast<const char*>(item) + std::min(offset, sizeof(Item) - 1));
      }
      return item->key == key;
    }
    bool operator()(const Item* a, const Item* b) const { return a == b; }
  };

  void link_last(std::uint32_t link) {
    const std::uint32_t last = links_[kEnds].previous;
    links_[link].previous = last;
    links_[link].next = kEnds;
    links_[last].next = links_[kEnds].previous = link;
  }

  void unlink(std::uint32_t link) {
    const Link& gone = links_[link];
    links_[gone.previous].next = gone.next;
    links_[gone.next].previous = gone.previous;
  }

  std::vector<Link> links_ = std::vector<Link>(1);
  std::vector<Item*> spare_;
  tsl::robin_set<Item*, Hash, Equal, std::allocator<Item*>, true> index_;
};

}  // namespace ep::operators
