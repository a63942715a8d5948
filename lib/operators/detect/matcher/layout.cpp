#include "operators/detect/matcher/layout.hpp"

#include <algorithm>

#include "operators/detect/matcher/start_search.hpp"

namespace ep::pattern {

std::span<const Placement> LayoutSearch::find(const Goal& goal, EventLog& log, Threads& threads,
                                              Conditions& conditions) {
  const std::size_t end = log.index_of(goal.last) + 1;
  const std::size_t first = log.index_of(goal.first);
  // A partial match that was saved by a release which kept no log for it has no layout.
  if (first == log.size() || log[first].serial != goal.first) return {};
  first_ = first;
  if (conditions.tail() && !conditions.tail()->ends_pattern)
    tail_readers_ = find_tail_readers(log, first, end, conditions);
  attempts_.assign(1, {first, {threads.beginning()}});
  tried_.clear();
  // Nothing can be reached twice before the first dead end, and most searches never meet one.
  bool has_backtracked = false;
  while (!attempts_.empty()) {
    Attempt attempt = std::move(attempts_.back());
    attempts_.pop_back();
    const Move& move = attempt.move;
    placements_.resize(attempt.placed);
    if (move.term != kNoTerm) {
      const EventLog::Entry& taken = log[attempt.index - 1];
      placements_.push_back({move.term, taken.serial, taken.rows.selected});
    }

    const std::size_t untried = attempts_.size();
    if (threads.is_complete(move.to)) {
      if (attempt.index == end &&
          (goal.bindings.empty() ||
           std::ranges::count(goal.bindings, conditions.final_bindings(attempt.bindings)) > 0)) {
        return placements_;
      }
    } else if (!has_backtracked || tried_.emplace(attempt.index, move.to, attempt.bindings).second) {
      if (can_wait(move.to, threads)) {
        const TermSet awaited = threads.awaited(move.to);
        attempt.index = (awaited & ~closing_) == 0
                            ? std::max(attempt.index, end - 1)
                            : log.skip_to(awaited, attempt.bindings, attempt.index, conditions);
      }
      if (attempt.index < std::min(end, log.size())) branch(attempt, log, threads, conditions);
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

void LayoutSearch::branch(const Attempt& from, const EventLog& log, Threads& threads,
                          Conditions& conditions) {
  const EventLog::Entry& entry = log[from.index];
  conditions.count_and_check_tests(1);
  conditions.focus(entry.rows, entry.serial);
  TermSet terms = conditions.test(entry.terms & threads.awaited(from.move.to),
                                  conditions.readers() & ~conditions.private_readers(), from.bindings);
  if (!tail_readers_.empty() && !tail_readers_[from.index - first_])
    terms &= ~only(conditions.tail()->reader);
  moves_.clear();
  threads.moves(from.move.to, {terms, from.bindings}, moves_);
  // The preferred move goes on top.
  for (; !moves_.empty(); moves_.pop_back()) {
    const Move& move = moves_.back();
    attempts_.push_back({from.index + 1, move,
                         threads.binds(move) ? conditions.bind(move.term, from.bindings) : from.bindings,
                         placements_.size()});
  }
}

}  // namespace ep::pattern
