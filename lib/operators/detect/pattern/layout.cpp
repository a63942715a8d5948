#include "operators/detect/pattern/layout.hpp"

#include <algorithm>

namespace ep::pattern {

std::span<const Placement> LayoutSearch::find(const Goal& goal, History& history, Threads& threads,
                                              Conditions& conditions) {
  const std::size_t end = history.index_of(goal.last) + 1;
  attempts_.assign(1, {history.index_of(goal.first), {threads.beginning()}});
  tried_.clear();
  // Nothing can be reached twice before the first dead end, and most searches never meet one.
  bool has_backtracked = false;
  while (!attempts_.empty()) {
    Attempt attempt = std::move(attempts_.back());
    attempts_.pop_back();
    const Move& move = attempt.move;
    placements_.resize(attempt.placed);
    if (move.term != kNoTerm) placements_.push_back({move.term, history[attempt.index - 1].payload.selected});

    const std::size_t untried = attempts_.size();
    if (threads.is_complete(move.to)) {
      const auto& allowed = goal.bindings;
      const bool is_allowed =
          allowed.empty() || std::find(allowed.begin(), allowed.end(), attempt.bindings) != allowed.end();
      if (attempt.index == end && is_allowed) return placements_;
    } else if (!has_backtracked || tried_.emplace(attempt.index, move.to, attempt.bindings).second) {
      if (can_wait(move.to, threads)) {
        attempt.index =
            history.skip_to(threads.awaited(move.to), attempt.bindings, attempt.index, conditions);
      }
      if (attempt.index < std::min(end, history.size())) branch(attempt, history, threads, conditions);
    }
    has_backtracked = has_backtracked || attempts_.size() == untried;
  }
  // Only a condition that answers differently when asked again, by RAND() say, leads here.
  return {};
}

// Whether events that stand for nothing leave the position as it is.
bool LayoutSearch::can_wait(PositionId position, Threads& threads) {
  moves_.clear();
  threads.moves(position, {}, moves_);
  return !moves_.empty() && moves_.front().to == position;
}

void LayoutSearch::branch(const Attempt& from, const History& history, Threads& threads,
                          Conditions& conditions) {
  const History::Entry& entry = history[from.index];
  conditions.focus(entry.payload);
  const TermSet terms = conditions.judge(entry.terms & threads.awaited(from.move.to),
                                         conditions.readers() & ~conditions.private_readers(), from.bindings);
  moves_.clear();
  threads.moves(from.move.to, {terms, from.bindings}, moves_);
  // The preferred move goes on top.
  for (; !moves_.empty(); moves_.pop_back()) {
    const Move& move = moves_.back();
    const bool binds = move.ends_term && contains(conditions.sources(), move.term);
    attempts_.push_back({from.index + 1, move,
                         binds ? conditions.bind(move.term, from.bindings) : from.bindings,
                         placements_.size()});
  }
}

}  // namespace ep::pattern
