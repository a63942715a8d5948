// Finds the runs for which an inequality may hold. Each has a key and a weight, and a query asks for a range
// of keys and a least weight. It is a treap in which each node knows the greatest weight below it.
#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <utility>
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
    double weight = 0;
    // At least the greatest weight in each subtree. Kept here, they spare a search the children that it
    // skips.
    double left_weight = 0;
    double right_weight = 0;
    Slot left = kNoSlot;
    Slot right = kNoSlot;
    double number = 0;  // These two are of its key.
    OrderKey::Kind kind = OrderKey::Kind::kNull;
    std::uint32_t priority = 0;
  };
  struct Query;

  std::partial_ordering compare(Slot slot, OrderKey::Kind kind, double number, const std::string& text) const;
  int side_of(Slot slot, const Query& query) const;
  bool is_before(Slot a, Slot b) const;
  double heaviest(Slot top) const;
  Slot set_left(Slot top, Slot child);
  Slot set_right(Slot top, Slot child);
  std::pair<Slot, Slot> split(Slot top, Slot pivot);
  Slot join(Slot left, Slot right);
  Slot insert(Slot top, Slot slot);
  Slot erase(Slot top, Slot slot);
  double find(Slot top, const Query& query, bool below, bool above);

  std::vector<Entry> entries_;      // By slot.
  std::vector<std::string> texts_;  // Of the keys. They lie apart, so that more entries fit in the cache.
  Slot root_ = kNoSlot;
  std::uint64_t insertions_ = 0;
};

}  // namespace ep::pattern
