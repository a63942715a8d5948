// Partial matches that have the same future, and so are stepped as one.
#pragma once

#include <limits>
#include <string>

#include "operators/detect/matcher/automaton.hpp"
#include "operators/detect/matcher/start_set.hpp"

namespace ep::pattern {

inline constexpr double kNoFork = std::numeric_limits<double>::infinity();

struct Run {
  StateId state = kNoThreads;
  StartSet starts;
  std::string bindings;
  // The lowest hurdle that one of its forks has set for the next term: see StateBucket::take_satisfied(). It
  // only spares work, and is not saved.
  double lowest_hurdle = kNoFork;

  void absorb(Run&& other) {
    starts.absorb(std::move(other.starts));
    lowest_hurdle = kNoFork;
  }
};

}  // namespace ep::pattern
