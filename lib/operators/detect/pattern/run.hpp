// Partial matches that have the same future, and so are stepped as one.
#pragma once

#include <string>

#include "operators/detect/pattern/automaton.hpp"
#include "operators/detect/pattern/start_set.hpp"

namespace ep::pattern {

struct Run {
  StateId state = kNoThreads;
  StartSet starts;
  std::string bindings;

  std::size_t bytes() const { return sizeof *this + starts.owned_bytes() + bindings.size(); }
};

}  // namespace ep::pattern
