// A pattern as a deterministic automaton: the subset construction over Threads, done lazily and remembered.
// Tested against tests/unit/operators/brute_force.cpp.
#pragma once

#include <tsl/robin_map.h>

#include <cstdint>
#include <vector>

#include "operators/detect/pattern/threads.hpp"

namespace ep::pattern {

// A set of threads that share their bindings. kNoThreads is the dead state.
using StateId = SetId;

// Where some threads go.
struct Branch {
  StateId to = kNoThreads;
  // Whether the event is the last of all that must happen.
  bool completes = false;
};

// The threads for which the event ends a term that a later condition reads. They need bindings of their own.
struct Fork : Branch {
  TermId source = 0;
};

struct Transition : Branch {
  std::vector<Fork> forks;
};

class Automaton {
 public:
  // Both must outlive this object.
  Automaton(const Pattern& pattern, Conditions& conditions);

  // Where a match is before its first event.
  StateId initial() const { return initial_; }

  // The terms that make a difference to a state.
  TermSet awaited(StateId state) const { return states_[state].awaited; }
  // Whether only a final absence is left to wait for.
  bool is_armed(StateId state) const { return states_[state].armed; }
  // Above every StateId so far.
  std::size_t size() const { return states_.size(); }

  // The terms of `letter` are among the awaited. The result dies at the next call.
  const Transition& step(StateId from, Letter letter) {
    for (const auto& [terms, transition] : states_[from].first_seen) {
      if (terms == letter.terms) return transitions_[transition];
    }
    return step_slowly(from, letter);
  }

  // Whether any event can change a state by merely standing in between.
  bool minds_adjacency() const;

  Threads& threads() { return threads_; }
  std::size_t bytes() const {
    return threads_.bytes() + states_.size() * sizeof(State) + transitions_.size() * 3 * sizeof(Transition);
  }

  void save(StateWriter& out, StateId state) const { threads_.save_set(out, state); }
  StateId restore(StateReader& in) { return describe(threads_.restore_set(in)); }

 private:
  using Edge = std::pair<StateId, TermSet>;
  struct EdgeHash {
    std::size_t operator()(const Edge& edge) const;
  };

  struct State {
    TermSet awaited = 0;
    bool armed = false;
    // Most states only ever see a few letters. Further ones go to `edges_`.
    std::vector<std::pair<TermSet, std::uint32_t>> first_seen;
  };

  const Transition& step_slowly(StateId from, Letter letter);
  Transition work_out(StateId from, Letter letter);
  Branch gather(const std::vector<Move>& moves, TermId source);
  TermId source_of(const Move& move) const;
  StateId describe(SetId set);

  const Pattern* pattern_;
  const Conditions* conditions_;
  Threads threads_;
  std::vector<State> states_{1};
  std::vector<Transition> transitions_;
  tsl::robin_map<Edge, std::uint32_t, EdgeHash> edges_;
  Transition unremembered_;
  StateId initial_ = kNoThreads;
};

}  // namespace ep::pattern
