// Runs that are all in one state and differ in their bindings, filed so that few need to be looked at.
#pragma once

#include <tsl/robin_map.h>

#include <cstdint>
#include <optional>
#include <set>
#include <vector>

#include "operators/detect/pattern/conditions.hpp"
#include "operators/detect/pattern/run.hpp"

namespace ep::pattern {

class Shelf {
 public:
  Shelf(StateId state, Conditions& conditions);

  StateId state() const { return state_; }
  std::size_t size() const { return by_start_.size(); }
  std::size_t bytes() const;

  // Takes every run along a branch at once. `event` is the one in hand.
  void follow(Branch branch, Serial event);

  // A run with the same bindings absorbs it.
  void put(Run run);

  // Each of these moves runs to the end of `out`.
  void take_all(std::vector<Run>& out);
  // Those for which the condition of `reader` holds for the event in focus.
  void take_satisfied(TermId reader, std::vector<Run>& out);

  // Calls `visit(run)` on the runs that reach back to `start`, then drops all starts through that one.
  template <typename Visit>
  void drop_through(StartId start, Visit visit) {
    while (size() > 0 && by_start_.begin()->first < start) {
      const Slot slot = by_start_.begin()->second;
      visit(refreshed(slot));
      change_starts(slot, [&](StartSet& starts) { starts.drop_through(start); });
    }
  }

  // Calls `visit(run)` with a copy of each run.
  template <typename Visit>
  void for_each(Visit visit) const {
    for (const auto& [after, slot] : by_start_) {
      Run run = slots_[slot].run;
      refresh(run, slots_[slot].as_of);
      visit(run);
    }
  }

 private:
  using Slot = std::uint32_t;
  static constexpr Slot kNone = ~Slot{0};

  // A multimap from hashes to slots, as doubly linked lists, so that any slot can leave in constant time.
  class Filing {
   public:
    void insert(Slot slot, std::optional<std::uint64_t> hash);
    void erase(Slot slot);
    Slot first(std::uint64_t hash) const;
    Slot next(Slot slot) const { return links_[slot].next; }

   private:
    struct Link {
      std::optional<std::uint64_t> hash;
      Slot previous = kNone;
      Slot next = kNone;
    };

    tsl::robin_map<std::uint64_t, Slot> heads_;
    std::vector<Link> links_;
  };

  // follow() changes only the shelf. A run catches up when it is next touched.
  struct Shelved {
    Run run;
    Serial as_of = 0;
  };

  void refresh(Run& run, Serial as_of) const;
  Run& refreshed(Slot slot);
  Run take(Slot slot);
  void vacate(Slot slot);
  Filing& filing_of(TermId reader);

  template <typename Change>
  void change_starts(Slot slot, Change change) {
    StartSet& starts = refreshed(slot).starts;
    auto entry = by_start_.extract({starts.after(), slot});
    change(starts);
    if (starts.empty()) return vacate(slot);
    entry.value().first = starts.after();
    by_start_.insert(std::move(entry));
  }

  StateId state_;
  Serial renewed_ = 0;
  Conditions* conditions_;
  std::vector<Shelved> slots_;
  std::vector<Slot> vacant_;
  std::set<std::pair<StartId, Slot>> by_start_;  // By StartSet::after().
  Filing by_bindings_;
  std::vector<Filing> by_equality_;  // One for each of Conditions::equalities().
};

}  // namespace ep::pattern
