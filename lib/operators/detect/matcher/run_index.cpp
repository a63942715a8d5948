#include "operators/detect/matcher/run_index.hpp"

#include <algorithm>
#include <utility>

namespace ep::pattern {
namespace {

// Returns the bucket or the tree of a state, which may be new.
template <typename Runs>
Runs& of_state(std::vector<Runs>& all, StateId state, Conditions& conditions) {
  const auto found = std::ranges::find(all, state, &Runs::state);
  conditions.count_tests(static_cast<std::size_t>(found - all.begin()) / kWeighingsPerTest);
  return found == all.end() ? all.emplace_back(state, conditions) : *found;
}

// Whether each run has to be stepped by itself, because it ends or forks.
bool needs_each_run(const Transition& transition, const Automaton& automaton) {
  return (transition.completes && !automaton.is_armed(transition.to)) || !transition.forks.empty();
}

bool suits_tree(StateId state, const Automaton& automaton, const Conditions& conditions) {
  return conditions.sorted() != 0 && (automaton.awaited(state) & ~conditions.sorted()) == 0;
}

}  // namespace

std::size_t RunIndex::size() {
  std::size_t runs = 0;
  for (const StateBucket& bucket : buckets_) runs += bucket.size();
  for (RunTree& tree : trees_) tree.for_each([&](const Run& /*run*/) { ++runs; });
  return runs;
}

void RunIndex::for_each(const std::function<void(const Run&)>& visit) {
  for (const StateBucket& bucket : buckets_) bucket.for_each(visit);
  for (RunTree& tree : trees_) tree.for_each(visit);
}

void RunIndex::rename_states(const std::function<StateId(StateId)>& renamed) {
  for (StateBucket& bucket : buckets_) bucket.follow({renamed(bucket.state())}, 0);
  for (RunTree& tree : trees_) tree.follow({renamed(tree.state())}, 0);
}

void RunIndex::put(Run run, const Automaton& automaton, Conditions& conditions) {
  const StateId state = run.state;
  suits_tree(state, automaton, conditions) ? of_state(trees_, state, conditions).put(std::move(run))
                                           : of_state(buckets_, state, conditions).put(std::move(run));
}

void RunIndex::take_all(std::vector<Run>& out) {
  for (StateBucket& bucket : std::exchange(buckets_, {})) bucket.take_all(out);
  for (RunTree& tree : std::exchange(trees_, {})) tree.take_all(out);
}

// Splits the tree by each of the `untested` readers, and merges each part into the tree of its next state.
void RunIndex::step_tree(RunTree tree, TermSet terms, TermSet untested, const TreeStep& step) {
  if (tree.empty()) return;
  if (untested != 0) {
    const TermId reader = first_of(untested);
    step_tree(tree.take_satisfied(reader), terms, untested & ~only(reader), step);
    return step_tree(std::move(tree), terms & ~only(reader), untested & ~only(reader), step);
  }
  const Transition& transition = step.automaton.step(tree.state(), {terms});
  if (needs_each_run(transition, step.automaton) ||
      !suits_tree(transition.to, step.automaton, step.conditions))
    return tree.take_all(step.out);
  if (transition.to == kNoThreads) return;
  tree.follow(transition, step.event);
  const auto [place, is_new] = places_.emplace(tree.state(), trees_.size());
  is_new ? trees_.push_back(std::move(tree)) : trees_[place->second].merge(std::move(tree));
}

void RunIndex::step(TermSet terms, TermSet sampled, Serial event, Automaton& automaton,
                    Conditions& conditions, std::vector<Run>& out, const Forking& forking) {
  conditions.count_tests(trees_.size() + buckets_.size());
  trees_.swap(unstepped_);
  places_.clear();
  for (RunTree& tree : unstepped_) {
    const TermSet relevant = terms & automaton.awaited(tree.state());
    step_tree(std::move(tree), relevant, relevant & conditions.readers(),
              {event, automaton, conditions, out});
  }
  unstepped_.clear();

  bool moved = false;
  for (StateBucket& bucket : buckets_) {
    const TermSet relevant = terms & automaton.awaited(bucket.state());
    if ((relevant & conditions.postponed()) != 0 &&
        automaton.awaited(bucket.state()) == only(first_of(relevant))) {
      if (bucket.has_satisfied(first_of(relevant)))
        forking.link(automaton.step(bucket.state(), {relevant}).forks.front());
      continue;
    }
    if ((relevant & (conditions.private_readers() | conditions.private_sources())) != 0) {
      bucket.take_all(out);
      continue;
    }
    const TermSet certain = relevant & ~conditions.readers();
    const Transition& transition = automaton.step(bucket.state(), {certain});
    const Branch common = transition;
    if (needs_each_run(transition, automaton)) {
      bucket.take_all(out);
      continue;
    }
    // One reader may be passed over if it makes no difference, as when the runs have met its condition
    // before.
    bool may_skip = true;
    const TermSet readers = relevant & conditions.readers();
    for_each_term(readers, [&](TermId reader) {
      const Transition& with_it = automaton.step(bucket.state(), {certain | only(reader)});
      const bool is_idle = with_it.forks.empty() && common == with_it;
      if (is_idle && std::exchange(may_skip, false)) return;
      if (contains(sampled, reader)) return bucket.take_one_satisfied(reader, out);
      std::function<bool(const Run&)> fork;
      if (readers == only(reader) && common == with_it && !with_it.completes_anywhere())
        fork = [&](const Run& run) { return forking.try_fork(run, with_it); };
      bucket.take_satisfied(reader, out, fork);
    });
    moved = moved || common.to != bucket.state();
    bucket.follow(common, event);
  }
  if (moved) join_equal_buckets();
  drop_dead_buckets();
}

void RunIndex::take_linked(Link link, const Automaton& automaton, std::vector<Run>& out) {
  for (StateBucket& bucket : buckets_) {
    if (automaton.awaited(bucket.state()) == only(link.reader)) bucket.take_linked(link, out);
  }
  drop_dead_buckets();
}

void RunIndex::drop_through(StartId start, const VisitExpiring& visit) {
  for (StateBucket& bucket : buckets_) bucket.drop_through(start, visit);
  drop_dead_buckets();
  for (RunTree& tree : trees_) tree.drop_through(start, visit);
  std::erase_if(trees_, std::mem_fn(&RunTree::empty));
}

void RunIndex::drop_dead_buckets() {
  std::erase_if(buckets_,
                [](const StateBucket& bucket) { return bucket.size() == 0 || bucket.state() == kNoThreads; });
}

// The smaller bucket goes into the larger, so that no run moves often.
void RunIndex::join_equal_buckets() {
  std::vector<Run> moving;
  places_.clear();
  for (std::size_t place = 0; place < buckets_.size(); ++place) {
    StateBucket& bucket = buckets_[place];
    StateBucket& first = buckets_[places_.emplace(bucket.state(), place).first->second];
    if (&first == &bucket || bucket.state() == kNoThreads) continue;
    if (first.size() < bucket.size()) std::swap(first, bucket);
    bucket.take_all(moving);
    for (Run& run : moving) first.put(std::move(run));
    moving.clear();
  }
}

}  // namespace ep::pattern
