#include "operators/detect/matcher/range_index.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "core/base/hash.hpp"

namespace ep::pattern {

// The keys for which the inequality surely fails form one range. The answer lies below it and above it.
struct RangeIndex::Query {
  Side side;
  const Values& probe;
  const Visit& visit;
  bool has_enough = false;
};

// As OrderKey does.
std::partial_ordering RangeIndex::compare(Slot slot, OrderKey::Kind kind, double number,
                                          const std::string& text) const {
  const Entry& entry = entries_[slot];
  if (entry.kind != kind) return entry.kind <=> kind;
  return entry.number != number ? entry.number <=> number : details_[slot].text <=> text;
}

// Returns -1 for a key below the query's range, 0 for one in it, and 1 for one above it.
inline int RangeIndex::side_of(Slot slot, const Query& query) const {
  const OrderKey& probe = query.probe.key;
  if (probe.kind == OrderKey::Kind::kUnordered) return -1;
  const std::partial_ordering order = compare(slot, probe.kind, probe.number, probe.text);
  if (entries_[slot].kind != probe.kind) return std::is_lt(order) ? -1 : 1;
  if (query.has_enough) return 0;
  const bool ties = std::is_eq(order) && !query.side.is_strict;
  if (query.side.is_below) return std::is_lt(order) || ties ? -1 : 0;
  return std::is_gt(order) || ties ? 1 : 0;
}

void RangeIndex::insert(Slot slot, Values values) {
  if (slot >= entries_.size()) {
    entries_.resize(slot + 1);
    details_.resize(slot + 1);
  }
  entries_[slot] = {};
  if (!values.hash || values.key.kind == OrderKey::Kind::kNull) return;
  ++insertions_;
  const auto priority = static_cast<std::uint32_t>(
      hash_bytes({reinterpret_cast<const char*>(&insertions_), sizeof insertions_}));
  entries_[slot] = {
      .weights = values.weights, .number = values.key.number, .kind = values.key.kind, .priority = priority};
  details_[slot] = {*values.hash, std::move(values.key.text)};
  Slot& root = roots_.try_emplace(*values.hash, kNoSlot).first.value();
  root = insert(root, slot);
}

void RangeIndex::erase(Slot slot) {
  if (entries_[slot].kind == OrderKey::Kind::kNull) return;
  auto root = roots_.find(details_[slot].hash);
  root.value() = erase(root->second, slot);
  if (root->second == kNoSlot) roots_.erase(root);
}

void RangeIndex::find(Side side, const Values& probe, const Visit& visit) {
  const auto root = probe.hash ? roots_.find(*probe.hash) : roots_.end();
  Query query{side, probe, visit};
  if (root != roots_.end() && probe.key.kind != OrderKey::Kind::kNull) find(root->second, query, true, true);
}

// `below` and `above` say on which sides of the failing range the subtree may have keys. Returns its
// heaviest.
Weights RangeIndex::find(Slot top, Query& query, bool below, bool above) {
  Entry& entry = entries_[top];
  const Weights& least = query.probe.weights;
  if (side_of(top, query) != 0 && exceed(entry.weights, least) && !query.visit(top)) query.has_enough = true;
  if (const int side = side_of(top, query);
      exceed(entry.left_weights, least) && (below || (above && side > 0)))
    entry.left_weights = find(entry.left, query, below, above && side > 0);
  if (const int side = side_of(top, query);
      exceed(entry.right_weights, least) && (above || (below && side < 0)))
    entry.right_weights = find(entry.right, query, below && side < 0, above);
  return heaviest(top);
}

bool RangeIndex::is_before(Slot a, Slot b) const {
  const std::partial_ordering order = compare(a, entries_[b].kind, entries_[b].number, details_[b].text);
  return std::is_eq(order) ? a < b : std::is_lt(order);
}

Weights RangeIndex::heaviest(Slot top) const {
  constexpr double kNone = -std::numeric_limits<double>::infinity();
  if (top == kNoSlot) return {kNone, kNone};
  const Entry& entry = entries_[top];
  const auto of = [&](std::size_t i) {
    return std::max({entry.weights[i], entry.left_weights[i], entry.right_weights[i]});
  };
  return {of(0), of(1)};
}

// These two leave the other child alone, which is probably not in the cache. They return `top`.
Slot RangeIndex::set_left(Slot top, Slot child) {
  entries_[top].left = child;
  entries_[top].left_weights = heaviest(child);
  return top;
}

Slot RangeIndex::set_right(Slot top, Slot child) {
  entries_[top].right = child;
  entries_[top].right_weights = heaviest(child);
  return top;
}

// Returns the trees of what comes before `pivot`, and of the rest.
std::pair<Slot, Slot> RangeIndex::split(Slot top, Slot pivot) {
  if (top == kNoSlot) return {kNoSlot, kNoSlot};
  if (is_before(top, pivot)) {
    const auto [before, rest] = split(entries_[top].right, pivot);
    return {set_right(top, before), rest};
  }
  const auto [before, rest] = split(entries_[top].left, pivot);
  return {before, set_left(top, rest)};
}

Slot RangeIndex::join(Slot left, Slot right) {
  if (left == kNoSlot || right == kNoSlot) return left == kNoSlot ? right : left;
  return entries_[left].priority > entries_[right].priority
             ? set_right(left, join(entries_[left].right, right))
             : set_left(right, join(left, entries_[right].left));
}

Slot RangeIndex::insert(Slot top, Slot slot) {
  if (top == kNoSlot || entries_[slot].priority > entries_[top].priority) {
    const auto [before, rest] = split(top, slot);
    return set_right(set_left(slot, before), rest);
  }
  return is_before(slot, top) ? set_left(top, insert(entries_[top].left, slot))
                              : set_right(top, insert(entries_[top].right, slot));
}

Slot RangeIndex::erase(Slot top, Slot slot) {
  if (top == slot) return join(entries_[top].left, entries_[top].right);
  return is_before(slot, top) ? set_left(top, erase(entries_[top].left, slot))
                              : set_right(top, erase(entries_[top].right, slot));
}

}  // namespace ep::pattern
