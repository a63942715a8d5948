// Finds the runs, or the events, for which a reader's comparisons may hold. Each has a hash for the
// equalities, a key for the first inequality, and weights for what else must exceed a threshold. There is a
// treap for each hash, in which each node knows the greatest weights below it.
#pragma once

#include <tsl/robin_map.h>

#include <compare>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "operators/detect/matcher/hash_multimap.hpp"
#include "operators/detect/pattern/conditions.hpp"

namespace ep::pattern {

class RangeIndex {
 public:
  // Returns whether more are wanted. If not, only keys of other kinds follow, whose tests may have to fail.
  using Visit = std::function<bool(Slot)>;

  // Without a hash or with a NULL key, nothing is found.
  struct Values {
    std::optional<std::uint64_t> hash;
    OrderKey key;
    Weights weights{};
  };

  // The side of a probe's key on which the wanted keys lie.
  struct Side {
    bool is_below = false;
    bool is_strict = false;
  };

  void insert(Slot slot, Values values);
  void erase(Slot slot);
  // The nodes above it are corrected by the next search that they mislead.
  void lower_first_weight(Slot slot, double weight) { entries_[slot].weights[0] = weight; }

  // Visits the slots that have the probe's hash and exceed both its weights, and whose keys are on that side
  // of its key or are of another kind. `visit` may raise the probe's weights.
  void find(Side side, const Values& probe, const Visit& visit);

 private:
  struct Entry {
    Weights weights{};
    // At least the greatest weights in each subtree. Kept here, they spare a search the children that it
    // skips.
    Weights left_weights{};
    Weights right_weights{};
    Slot left = kNoSlot;
    Slot right = kNoSlot;
    double number = 0;  // These two are of its key.
    OrderKey::Kind kind = OrderKey::Kind::kNull;
    std::uint32_t priority = 0;
  };
  struct Details {
    std::uint64_t hash = 0;
    std::string text;  // Of its key.
  };
  struct Query;

  std::partial_ordering compare(Slot slot, OrderKey::Kind kind, double number, const std::string& text) const;
  int side_of(Slot slot, const Query& query) const;
  bool is_before(Slot a, Slot b) const;
  Weights heaviest(Slot top) const;
  Slot set_left(Slot top, Slot child);
  Slot set_right(Slot top, Slot child);
  std::pair<Slot, Slot> split(Slot top, Slot pivot);
  Slot join(Slot left, Slot right);
  Slot insert(Slot top, Slot slot);
  Slot erase(Slot top, Slot slot);
  Weights find(Slot top, Query& query, bool below, bool above);

  // By slot. The details lie apart, so that more entries fit in the cache.
  std::vector<Entry> entries_;
  std::vector<Details> details_;
  tsl::robin_map<std::uint64_t, Slot> roots_;
  std::uint64_t insertions_ = 0;
};

}  // namespace ep::pattern
