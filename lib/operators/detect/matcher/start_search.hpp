// Finds the starts of a context from which a TailCondition holds.
//
// A segment tree has the Figures of every aligned stretch of starts, which rule out most of them in
// logarithmic time. From the earliest that is left, the aggregates are worked out exactly. The tree is built
// from the event log when it is needed, so it is never saved.
#pragma once

#include <optional>
#include <vector>

#include "core/base/hash.hpp"
#include "operators/detect/matcher/event_log.hpp"
#include "operators/detect/matcher/start_set.hpp"
#include "operators/detect/pattern/conditions.hpp"

namespace ep::pattern {

struct Context;

class StartSearch {
 public:
  struct Query {
    const Context& context;
    Conditions& conditions;
    const EventRows& rows;  // Of the newest event, which is in focus before and after.
    std::string_view bindings;
    const StartSet& among;
    std::size_t few_starts;  // So many need no tree.
  };

  // Adds those that are not spent to `found`, latest first.
  void find(const Query& query, std::vector<StartId>& found);

 private:
  // A node of the tree, and the starts [first, end) below it.
  struct Stretch {
    std::size_t node;
    StartId first;
    StartId end;
  };

  void extend(const Query& query, StartId newest);
  Figures& figures(std::size_t node, std::size_t aggregate) { return tree_[(node * width_) + aggregate]; }
  void add_leaf(StartId start, std::size_t aggregate, aggregates::Call& call);
  void join_children(std::size_t node, std::size_t aggregate);
  std::optional<StartId> first_candidate(const Query& query, TailCondition& tail, Stretch stretch,
                                         std::size_t depth);
  static void test_exactly(const Query& query, StartId first, StartId newest, std::vector<StartId>& found);

  std::vector<Figures> tree_;  // Node 1 is the root, and node n has the children 2n and 2n + 1.
  std::size_t width_ = 0;      // The number of aggregates.
  std::size_t leaves_ = 0;
  StartId first_ = 0;  // Of the first leaf.
  StartId end_ = 0;    // The first that the tree lacks.

  // For each aggregate with DISTINCT: the last start with each value. Only that one has figures.
  std::vector<TextMap<StartId>> last_starts_;

  // Working memory: for each depth of the search, the figures of all that follows the stretch in hand.
  std::vector<Figures> rests_;
  Arena arena_;
};

// For each entry from `first`, which is a start, up to `end`: whether it satisfies the TailCondition for that
// start.
std::vector<bool> find_tail_readers(const EventLog& log, std::size_t first, std::size_t end,
                                    Conditions& conditions);

}  // namespace ep::pattern
