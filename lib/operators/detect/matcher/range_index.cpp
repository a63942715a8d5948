#include "operators/detect/matcher/range_index.hpp"

#include <algorithm>
#include <utility>

#include "core/base/hash.hpp"

namespace ep::pattern {

// The keys for which the inequality surely fails form one range. The answer lies below it and above it.
struct RangeIndex::Query {
  const Comparison& inequality;
  const OrderKey& event;
  double weight;
  std::vector<Slot>& out;

  // Returns -1 for a key below that range, 0 for one in it, and 1 for one above it.
  int side_of(const OrderKey& key) const {
    if (event.kind == OrderKey::Kind::kUnordered) return -1;
    if (key.kind != event.kind) return key.kind < event.kind ? -1 : 1;
    const std::partial_ordering order = key <=> event;
    const bool ties = std::is_eq(order) && !inequality.is_strict;
    if (inequality.wants == Comparison::Wants::kGreater) return std::is_lt(order) || ties ? -1 : 0;
    return std::is_gt(order) || ties ? 1 : 0;
  }
};

void RangeIndex::insert(Slot slot, OrderKey key, double weight) {
  if (slot >= entries_.size()) entries_.resize(slot + 1);
  ++insertions_;
  const std::uint64_t priority =
      hash_bytes({reinterpret_cast<const char*>(&insertions_), sizeof insertions_});
  entries_[slot] = {std::move(key), weight, weight, priority};
  if (entries_[slot].key.kind != OrderKey::Kind::kNull) root_ = insert(root_, slot);
}

void RangeIndex::erase(Slot slot) {
  if (entries_[slot].key.kind != OrderKey::Kind::kNull) root_ = erase(root_, slot);
}

void RangeIndex::find(const Comparison& inequality, const OrderKey& event, double weight,
                      std::vector<Slot>& out) {
  if (event.kind != OrderKey::Kind::kNull) find(root_, {inequality, event, weight, out}, true, true);
}

// `below` and `above` say on which sides of the failing range the subtree may have keys.
void RangeIndex::find(Slot top, const Query& query, bool below, bool above) {
  if (top == kNoSlot || (!below && !above) || entries_[top].heaviest <= query.weight) return;
  const Entry& entry = entries_[top];
  const int side = query.side_of(entry.key);
  find(entry.left, query, below, above && side > 0);
  if (side != 0 && entry.weight > query.weight) query.out.push_back(top);
  find(entry.right, query, below && side < 0, above);
  update(top);
}

bool RangeIndex::is_before(Slot a, Slot b) const {
  const std::partial_ordering order = entries_[a].key <=> entries_[b].key;
  return std::is_eq(order) ? a < b : std::is_lt(order);
}

Slot RangeIndex::update(Slot top) {
  Entry& entry = entries_[top];
  entry.heaviest = entry.weight;
  for (const Slot child : {entry.left, entry.right}) {
    if (child != kNoSlot) entry.heaviest = std::max(entry.heaviest, entries_[child].heaviest);
  }
  return top;
}

void RangeIndex::split(Slot top, Slot pivot, Slot& left, Slot& right) {
  if (top == kNoSlot) {
    left = right = kNoSlot;
  } else if (is_before(top, pivot)) {
    split(entries_[top].right, pivot, entries_[top].right, right);
    left = update(top);
  } else {
    split(entries_[top].left, pivot, left, entries_[top].left);
    right = update(top);
  }
}

Slot RangeIndex::join(Slot left, Slot right) {
  if (left == kNoSlot || right == kNoSlot) return left == kNoSlot ? right : left;
  if (entries_[left].priority > entries_[right].priority) {
    entries_[left].right = join(entries_[left].right, right);
    return update(left);
  }
  entries_[right].left = join(left, entries_[right].left);
  return update(right);
}

Slot RangeIndex::insert(Slot top, Slot slot) {
  if (top == kNoSlot || entries_[slot].priority > entries_[top].priority) {
    split(top, slot, entries_[slot].left, entries_[slot].right);
    return update(slot);
  }
  Slot& child = is_before(slot, top) ? entries_[top].left : entries_[top].right;
  child = insert(child, slot);
  return update(top);
}

Slot RangeIndex::erase(Slot top, Slot slot) {
  if (top == slot) return join(entries_[top].left, entries_[top].right);
  Slot& child = is_before(slot, top) ? entries_[top].left : entries_[top].right;
  child = erase(child, slot);
  return update(top);
}

}  // namespace ep::pattern
