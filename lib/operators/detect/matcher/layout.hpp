// Finds which events a match is made of. The matcher gives only its first and last events, because it merges
// partial matches that differ in between. This is a depth-first search from one to the other. It tries moves
// in the order of the layout rule: earlier occurrences take the earliest events, and as many as they can.
#pragma once

#include <set>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "operators/detect/matcher/event_log.hpp"
#include "operators/detect/matcher/threads.hpp"

namespace ep::pattern {

// An event of a match.
struct Placement {
  TermId term = 0;
  Serial event = 0;
  std::string_view row;  // Its EventRows::selected.
};

class LayoutSearch {
 public:
  struct Goal {
    Serial first = 0;
    Serial last = 0;
    // For a final absence: the Conditions::final_bindings() under which nothing barred came. Empty if any
    // will do.
    std::span<const std::string> bindings;
  };

  // `closing` are the pattern's closing_terms().
  explicit LayoutSearch(TermSet closing) : closing_(closing) {}

  // The result is in order of time. It dies at the next call, and with the log. Changes the focus of
  // `conditions`.
  std::span<const Placement> find(const Goal& goal, EventLog& log, Threads& threads, Conditions& conditions);

 private:
  // A move over the entry before `index`, after `placed` placements.
  struct Attempt {
    std::size_t index = 0;
    Move move;
    std::string bindings;
    std::size_t placed = 0;
  };

  bool can_wait(PositionId position, Threads& threads);
  void branch(const Attempt& from, const EventLog& log, Threads& threads, Conditions& conditions);

  TermSet closing_;
  std::size_t first_ = 0;
  // From the entry `first_` on. Empty unless the pattern goes on after a tail.
  std::vector<bool> tail_readers_;
  std::vector<Attempt> attempts_;
  std::vector<Placement> placements_;
  std::vector<Move> moves_;
  std::set<std::tuple<std::size_t, PositionId, std::string>> tried_;
};

}  // namespace ep::pattern
