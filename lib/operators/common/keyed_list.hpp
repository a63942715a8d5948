// Values by key, in an order that the caller controls: for state that is forgotten oldest first.
//
// With many keys the cost is all cache misses. So the order lies in one small array rather than in the items,
// and an erased item is kept for the next key.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/hash.hpp"
#include "core/base/hash_index.hpp"
#include "core/base/short_text.hpp"

namespace ep::operators {

template <typename T>
class KeyedList {
 public:
  // Stays at its address.
  struct Item {
    std::string key;
    std::uint32_t hash = 0;
    HashIndex::Id link = 0;
    T value;
  };

  // Roughly what an item costs beside its key's text and whatever its value owns.
  static constexpr std::size_t kItemBytes = sizeof(Item) + 96;

  std::size_t size() const { return index_.size(); }
  bool empty() const { return size() == 0; }
  // Of a list that is not empty.
  Item& first() const { return *links_[links_[kEnds].next].item; }

  template <typename Visit>
  void for_each(const Visit& visit) const {
    for (Id link = links_[kEnds].next; link != kEnds; link = links_[link].next) visit(*links_[link].item);
  }

  // Null if there is none.
  Item* find(std::string_view key) const {
    const Id found =
        index_.find(hash_of(key), [&](Id link) { return is_same_text(links_[link].item->key, key); });
    return found == HashIndex::kNone ? nullptr : links_[found].item.get();
  }

  // Loads what finding and moving some keys will need, so that their cache misses overlap. They lie back to
  // back, each up to one of `ends`. Returns the items that will probably be found, to prefetch more.
  std::span<Item* const> foresee(std::string_view keys, std::span<const std::size_t> ends) {
    hashes_.clear();
    std::size_t begin = 0;
    for (const std::size_t end : ends) {
      index_.prefetch_slot(hashes_.emplace_back(hash_of(keys.substr(begin, end - begin))));
      begin = end;
    }
    likely_.resize(hashes_.size());
    std::size_t count = 0;
    for (const std::uint32_t hash : hashes_) {
      const Id link = likely_[count] = index_.guess(hash);
      prefetch(&links_[link]);
      count += link != kEnds ? 1 : 0;
    }
    likely_.resize(count);
    foreseen_.clear();
    for (const Id link : likely_) {
      prefetch(foreseen_.emplace_back(links_[link].item.get()));
      prefetch(&links_[links_[link].previous]);
      prefetch(&links_[links_[link].next]);
    }
    return foreseen_;
  }

  // `key` is new. The value may be that of an erased item, so reset it.
  Item& add_last(std::string_view key) {
    if (spare_.empty()) {
      spare_.push_back(links_.emplace_back(Link{std::make_unique<Item>()}).item.get());
      spare_.back()->link = static_cast<Id>(links_.size() - 1);
    }
    Item& item = *spare_.back();
    spare_.pop_back();
    overwrite(item.key, key);
    item.hash = hash_of(key);
    index_.insert(item.hash, item.link);
    link_last(item.link);
    return item;
  }

  void move_last(const Item& item) {
    unlink(item.link);
    link_last(item.link);
  }

  void erase(Item& item) {
    index_.erase(item.hash, item.link);
    unlink(item.link);
    spare_.push_back(&item);
  }

  // For a caller that erases the first time and again. Loads the third item, and what erasing the second will
  // need. Returns the first two, or null, to prefetch what they own.
  std::array<const Item*, 2> prefetch_front() const {
    const Link& first = links_[links_[kEnds].next];
    const Link& second = links_[first.next];
    const Link& third = links_[second.next];
    prefetch(third.item.get());
    prefetch(&links_[third.next]);
    if (second.item) index_.prefetch_slot(second.item->hash);
    return {first.item.get(), second.item.get()};
  }

 private:
  using Id = HashIndex::Id;
  // The link without an item, which joins the two ends. It is also the index's guess for a new key.
  static constexpr Id kEnds = 0;

  struct Link {
    std::unique_ptr<Item> item;
    Id previous = kEnds;
    Id next = kEnds;
  };

  static std::uint32_t hash_of(std::string_view key) { return static_cast<std::uint32_t>(hash_bytes(key)); }

  void link_last(Id link) {
    const Id last = links_[kEnds].previous;
    links_[link].previous = last;
    links_[link].next = kEnds;
    links_[last].next = links_[kEnds].previous = link;
  }

  void unlink(Id link) {
    const Link& gone = links_[link];
    links_[gone.previous].next = gone.next;
    links_[gone.next].previous = gone.previous;
  }

  std::vector<Link> links_ = std::vector<Link>(1);
  std::vector<Item*> spare_;
  HashIndex index_;
  // For foresee().
  std::vector<std::uint32_t> hashes_;
  std::vector<Id> likely_;
  std::vector<Item*> foreseen_;
};

}  // namespace ep::operators
