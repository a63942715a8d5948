// Finds the runs for which an inequality may hold. Each has a key and a weight, and a query asks for a range
// of keys and a least weight. It is a treap in which each node knows the greatest weight below it.
#pragma once

#include <cstdint>
#include <vector>

#include "operators/detect/matcher/hash_multimap.hpp"
#include "operators/detect/pattern/conditions.hpp"

namespace ep::pattern {

class RangeIndex {
 public:
  void insert(Slot slot, OrderKey key, double weight);
  void erase(Slot slot);
  // The nodes above it are corrected by the next search that they mislead.
  void lower_weight(Slot slot, double weight) { entries_[slot].weight = weight; }

  // Appends the slots that weigh more than `weight`, and for which `inequality` may hold if the event's side
  // of it is `event`. That includes all whose key is of another kind.
  void find(const Comparison& inequality, const OrderKey& event, double weight, std::vector<Slot>& out);

 private:
  struct Entry {
    OrderKey key;
    double weight = 0;
    double heaviest = 0;  // In its subtree, or more.
    std::uint64_t priority = 0;
    Slot left = kNoSlot;
    Slot right = kNoSlot;
  };
  struct Query;

  bool is_before(Slot a, Slot b) const;
  Slot update(Slot top);
  void split(Slot top, Slot pivot, Slot& left, Slot& right);
  Slot join(Slot left, Slot right);
  Slot insert(Slot top, Slot slot);
  Slot erase(Slot top, Slot slot);
  void find(Slot top, const Query& query, bool below, bool above);

  std::vector<Entry> entries_;  // By slot.
  Slot root_ = kNoSlot;
  std::uint64_t insertions_ = 0;
};

}  // namespace ep::pattern
