// The runs with bindings of a context that has too many to step one by one. An event is shown to each state
// once, and only the runs that it singles out are taken from their buckets.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "operators/detect/matcher/state_bucket.hpp"

namespace ep::pattern {

class RunIndex {
 public:
  bool empty() const { return buckets_.empty(); }
  // The number of runs.
  std::size_t size() const;
  std::span<StateBucket> buckets() { return buckets_; }

  void put(Run run, Conditions& conditions);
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
  void drop_through(StartId start, const std::function<void(Run&)>& visit);

 private:
  void drop_dead_buckets();
  void join_equal_buckets();

  std::vector<StateBucket> buckets_;
};

}  // namespace ep::pattern
