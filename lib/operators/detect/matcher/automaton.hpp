// A pattern as a deterministic automaton: the subset construction over Threads, done lazily and cached.
// Tested against tests/unit/detect/brute_force.cpp.
#pragma once

#include <tsl/robin_map.h>

#include <algorithm>
#include <cstdint>
#include <vector>

#include "operators/detect/matcher/threads.hpp"

namespace ep::pattern {

// A set of threads that share their bindings and their origin. kNoThreads is the dead state.
using StateId = std::uint32_t;

// The term with which a match began, where that keeps sets of starts small: see start_set.hpp. Otherwise 0.
using Origin = TermId;

// The state that some of the threads go to.
struct Branch {
  StateId to = kNoThreads;
  // Whether the event is the last of all that must happen.
  bool completes = false;

  bool operator==(const Branch&) const = default;
};

// The threads that bind the event to `source` for a later condition. They need a run of their own.
struct Fork : Branch {
  TermId source = 0;
};

struct Transition : Branch {
  std::vector<Fork> forks;

  bool completes_anywhere() const { return completes || std::ranges::any_of(forks, &Fork::completes); }
};

class Automaton {
 public:
  // Both must outlive this object.
  Automaton(const Pattern& pattern, Conditions& conditions);

  // The state of a match before its first event.
  StateId initial(Origin origin = 0) const { return initial_[origin]; }
  Origin origin(StateId state) const { return states_[state].origin; }

  // The terms that make a difference to a state.
  TermSet awaited(StateId state) const { return states_[state].awaited; }
  // Whether only a final absence is left to wait for.
  bool is_armed(StateId state) const { return states_[state].armed; }
  // Every StateId so far is less than this.
  std::size_t size() const { return states_.size(); }

  // `symbol` has only terms that `from` awaits. The result dies at the next call.
  const Transition& step(StateId from, InputSymbol symbol) {
    for (const auto& [terms, transition] : states_[from].first_seen) {
      if (terms == symbol.terms) return transitions_[transition];
    }
    return step_slowly(from, symbol);
  }

  Threads& threads() { return threads_; }
  // An estimate of the memory that its tables take.
  std::size_t table_size() const {
    return threads_.table_size() + states_.size() * sizeof(State) +
           transitions_.size() * 3 * sizeof(Transition);
  }

  // A state as bytes that mean the same to any automaton of this pattern. They die at the next step().
  std::string_view saved_form(StateId state) const;
  StateId restore(std::string_view saved_form);

 private:
  using Edge = std::pair<StateId, TermSet>;
  struct EdgeHash {
    std::size_t operator()(const Edge& edge) const;
  };

  struct State {
    SetId threads = kNoThreads;
    Origin origin = 0;
    TermSet awaited = 0;
    bool armed = false;
    // The transitions for the first few symbols, which is all that most states see. The rest are in `edges_`.
    std::vector<std::pair<TermSet, std::uint32_t>> first_seen;
    mutable std::string saved_form;
  };

  const Transition& step_slowly(StateId from, InputSymbol symbol);
  Transition compute(StateId from, InputSymbol symbol);
  Branch gather(const std::vector<Move>& moves, TermId source, Origin origin);
  TermId source_of(const Move& move) const;
  StateId intern(SetId threads, Origin origin);

  Conditions* conditions_;
  Threads threads_;
  std::vector<State> states_{1};
  std::vector<Transition> transitions_;
  tsl::robin_map<Edge, std::uint32_t, EdgeHash> edges_;
  tsl::robin_map<Edge, StateId, EdgeHash> state_ids_;  // By threads and origin.
  TextMap<StateId> restored_;
  Transition uncached_;
  std::vector<StateId> initial_;  // For each origin.
};

}  // namespace ep::pattern
