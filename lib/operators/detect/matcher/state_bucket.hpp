// Runs that are all in one state and differ in their bindings, indexed so that few need to be looked at.
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "operators/detect/matcher/hash_multimap.hpp"
#include "operators/detect/matcher/range_index.hpp"
#include "operators/detect/matcher/run.hpp"
#include "operators/detect/matcher/start_heap.hpp"

namespace ep::pattern {

class StateBucket {
 public:
  StateBucket(StateId state, Conditions& conditions);

  StateId state() const { return state_; }
  std::size_t size() const { return by_start_.size(); }

  // Takes every run along a branch at once. `event` is the one being matched.
  void follow(Branch branch, Serial event);

  // A run with the same bindings absorbs it.
  void put(Run run);

  // Each of these moves runs to the end of `out`.
  void take_all(std::vector<Run>& out);
  // Takes those that have something to gain from the event in focus as `reader`. One stays if `try_fork` is
  // set, and says that it has seen to all that the run has to gain.
  void take_satisfied(TermId reader, std::vector<Run>& out, const std::function<bool(const Run&)>& try_fork);
  // Takes one whose bindings the event in focus satisfies, if one of the first few candidates does.
  void take_one_satisfied(TermId reader, std::vector<Run>& out);
  // Takes those that waited when the event in focus came, and whose bindings it satisfies.
  void take_linked(Link link, std::vector<Run>& out);

  // Whether the event in focus satisfies any run, as a postponed reader.
  bool has_satisfied(TermId reader) { return find_satisfied(reader, SIZE_MAX) != kNoSlot; }

  // Drops all starts through `start`. First it visits runs that have that one: at least one if any does, and
  // all that are wanted of those whose match covers the most.
  void drop_through(StartId start, const VisitExpiring& visit);

  // Calls `visit(run)` with a copy of each run.
  template <typename Visit>
  void for_each(const Visit& visit) const {
    for (const auto& [after, slot] : by_start_.sorted()) {
      Run run = slots_[slot].run;
      refresh(run, slots_[slot].as_of);
      visit(run);
    }
  }

 private:
  // follow() changes only the bucket. A run catches up when it is next touched.
  struct Stored {
    Run run;
    Serial as_of = 0;
    std::optional<Serial> parked_under;
  };

  // The index for the condition of one reader. Only one of its two parts is in use.
  struct ReaderIndex {
    HashMultimap equal;
    RangeIndex ordered;
  };

  // A postponed reader needs the weights, to pass over the runs that came after its event.
  bool is_ordered(TermId reader) const {
    return contains(conditions_->inequalities() | conditions_->postponed(), reader);
  }
  void refresh(Run& run, Serial as_of) const;
  Run& refreshed(Slot slot);
  Run take(Slot slot);
  void lower_hurdle(Slot slot, double hurdle);
  void vacate(Slot slot);
  void build_index(TermId reader);
  void add_to_index(TermId reader, Slot slot);
  void find_candidates(TermId reader, double least_weight, const RangeIndex::Visit& visit);
  Slot find_satisfied(TermId reader, std::size_t enough_tests);
  void park(Slot slot);

  template <typename Change>
  void change_run(Slot slot, Change change) {
    Run& run = refreshed(slot);
    change(run);
    run.starts.empty() ? vacate(slot) : by_start_.change(run.starts.after(), slot);
  }

  StateId state_;
  Serial renewed_ = 0;
  Conditions* conditions_;
  std::vector<Stored> slots_;
  std::vector<Slot> vacant_;
  StartHeap by_start_;
  HashMultimap by_bindings_;
  // Many runs may share a long stretch of starts. Rather than lose each as it expires, such a run is *parked*
  // until the last, and listed here under the event that their matches cover.
  std::set<std::pair<Serial, Slot>> parked_;
  Serial parked_as_of_ = 0;
  StartId dropped_through_ = 0;
  // A reader gets its index when it is asked about a second time, since one scan is cheaper than building it.
  TermSet scanned_ = 0;
  TermSet indexed_ = 0;
  std::vector<ReaderIndex> by_reader_;
};

}  // namespace ep::pattern
