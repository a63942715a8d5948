#include "operators/detect/pattern/crowd.hpp"

#include <algorithm>

namespace ep::pattern {

void Crowd::put(Run run, Conditions& conditions) {
  auto shelf = std::find_if(shelves_.begin(), shelves_.end(),
                            [&](const Shelf& other) { return other.state() == run.state; });
  if (shelf == shelves_.end()) shelf = shelves_.emplace(shelf, run.state, conditions);
  shelf->put(std::move(run));
}

void Crowd::take_all(std::vector<Run>& out) {
  for (Shelf& shelf : shelves_) shelf.take_all(out);
  shelves_.clear();
}

void Crowd::step(TermSet terms, Serial event, Automaton& automaton, Conditions& conditions,
                 std::vector<Run>& out) {
  bool moved = false;
  for (Shelf& shelf : shelves_) {
    const TermSet relevant = terms & automaton.awaited(shelf.state());
    if ((relevant & (conditions.private_readers() | conditions.private_sources())) != 0) {
      shelf.take_all(out);
      continue;
    }
    const Transition& common = automaton.step(shelf.state(), {relevant & ~conditions.readers()});
    const bool matches = common.completes && !automaton.is_armed(common.to);
    if (matches || !common.forks.empty()) {
      shelf.take_all(out);
      continue;
    }
    for_each_term(relevant & conditions.readers(), [&](TermId reader) { shelf.take_satisfied(reader, out); });
    moved = moved || common.to != shelf.state();
    shelf.follow(common, event);
  }
  if (moved) join_equal_shelves();
  drop_dead_shelves();
}

void Crowd::drop_dead_shelves() {
  std::erase_if(shelves_,
                [](const Shelf& shelf) { return shelf.size() == 0 || shelf.state() == kNoThreads; });
}

// The smaller goes into the larger, so that no run moves often.
void Crowd::join_equal_shelves() {
  std::vector<Run> moving;
  for (auto shelf = shelves_.begin(); shelf != shelves_.end(); ++shelf) {
    const auto first = std::find_if(shelves_.begin(), shelf,
                                    [&](const Shelf& other) { return other.state() == shelf->state(); });
    if (first == shelf || shelf->state() == kNoThreads) continue;
    if (first->size() < shelf->size()) std::iter_swap(first, shelf);
    shelf->take_all(moving);
    for (Run& run : moving) first->put(std::move(run));
    moving.clear();
  }
}

}  // namespace ep::pattern
