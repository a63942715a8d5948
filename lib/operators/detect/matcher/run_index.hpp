// The runs with bindings of a context that has too many to step one by one. An event is shown to each state
// once, and only the runs that it singles out are taken out. The runs of a state are in a RunTree if the
// rest of the pattern allows it, and otherwise in a StateBucket.
#pragma once

#include <tsl/robin_map.h>

#include <functional>
#include <vector>

#include "operators/detect/matcher/run_tree.hpp"
#include "operators/detect/matcher/state_bucket.hpp"

namespace ep::pattern {

class RunIndex {
 public:
  bool empty() const { return buckets_.empty() && trees_.empty(); }
  // Counts the runs.
  std::size_t size();
  void for_each(const std::function<void(const Run&)>& visit);
  // For a new automaton.
  void rename_states(const std::function<StateId(StateId)>& renamed);

  void put(Run run, const Automaton& automaton, Conditions& conditions);
  void take_all(std::vector<Run>& out);

  // What becomes of runs that only fork.
  struct Forking {
    // Returns false if the run must be stepped after all.
    std::function<bool(const Run&, const Transition&)> try_fork;
    // For a postponed reader that some run has satisfied.
    std::function<void(const Fork&)> link;
  };

  // For the event in focus, which may stand for `terms`: steps the runs that all go the same way, and moves
  // the others to `out` without stepping them. Of the runs in a state that it satisfies as one of the
  // `sampled` readers, only one is moved.
  void step(TermSet terms, TermSet sampled, Serial event, Automaton& automaton, Conditions& conditions,
            std::vector<Run>& out, const Forking& forking);

  // See StateBucket.
  void take_linked(Link link, const Automaton& automaton, std::vector<Run>& out);
  void drop_through(StartId start, const VisitExpiring& visit);

 private:
  struct TreeStep {
    Serial event;
    Automaton& automaton;
    const Conditions& conditions;
    std::vector<Run>& out;
  };

  void step_tree(RunTree tree, TermSet terms, TermSet untested, const TreeStep& step);
  void drop_dead_buckets();
  void join_equal_buckets();

  std::vector<StateBucket> buckets_;
  std::vector<RunTree> trees_;
  std::vector<RunTree> unstepped_;               // Empty between steps.
  tsl::robin_map<StateId, std::size_t> places_;  // During a step: where the runs of each state are gathered.
};

}  // namespace ep::pattern
