// A multimap from hashes to small numbers. It is made of doubly linked lists, so any number can be removed in
// constant time.
#pragma once

#include <tsl/robin_map.h>

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

namespace ep::pattern {

// The number under which a StateBucket keeps a run.
using Slot = std::uint32_t;
inline constexpr Slot kNoSlot = ~Slot{0};

class HashMultimap {
 public:
  // Without a hash the slot is never found, but may be erased all the same.
  void insert(Slot slot, std::optional<std::uint64_t> hash) {
    if (slot >= links_.size()) links_.resize(slot + 1);
    links_[slot] = {hash};
    if (!hash) return;
    Slot& head = heads_.try_emplace(*hash, kNoSlot).first.value();
    if (head != kNoSlot) links_[head].previous = slot;
    links_[slot].next = std::exchange(head, slot);
  }

  void erase(Slot slot) {
    const Link& link = links_[slot];
    if (!link.hash) return;
    if (link.next != kNoSlot) links_[link.next].previous = link.previous;
    if (link.previous != kNoSlot) {
      links_[link.previous].next = link.next;
    } else if (link.next != kNoSlot) {
      heads_[*link.hash] = link.next;
    } else {
      heads_.erase(*link.hash);
    }
  }

  Slot first(std::uint64_t hash) const {
    const auto head = heads_.find(hash);
    return head == heads_.end() ? kNoSlot : head->second;
  }
  Slot next(Slot slot) const { return links_[slot].next; }

 private:
  struct Link {
    std::optional<std::uint64_t> hash;
    Slot previous = kNoSlot;
    Slot next = kNoSlot;
  };

  tsl::robin_map<std::uint64_t, Slot> heads_;
  std::vector<Link> links_;
};

}  // namespace ep::pattern
