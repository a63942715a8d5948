#include "operators/detect/matcher/run_index.hpp"

#include <algorithm>
#include <utility>

namespace ep::pattern {

std::size_t RunIndex::size() const {
  std::size_t runs = 0;
  for (const StateBucket& bucket : buckets_) runs += bucket.size();
  return runs;
}

void RunIndex::put(Run run, Conditions& conditions) {
  auto bucket = std::find_if(buckets_.begin(), buckets_.end(),
                             [&](const StateBucket& other) { return other.state() == run.state; });
  if (bucket == buckets_.end()) bucket = buckets_.emplace(bucket, run.state, conditions);
  bucket->put(std::move(run));
}

void RunIndex::take_all(std::vector<Run>& out) {
  for (StateBucket& bucket : buckets_) bucket.take_all(out);
  buckets_.clear();
}

void RunIndex::step(TermSet terms, TermSet sampled, Serial event, Automaton& automaton,
                    Conditions& conditions, std::vector<Run>& out, const Forking& forking) {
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
    if ((common.completes && !automaton.is_armed(common.to)) || !transition.forks.empty()) {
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

void RunIndex::drop_through(StartId start, const std::function<void(Run&)>& visit) {
  for (StateBucket& bucket : buckets_) bucket.drop_through(start, visit);
  drop_dead_buckets();
}

void RunIndex::drop_dead_buckets() {
  std::erase_if(buckets_,
                [](const StateBucket& bucket) { return bucket.size() == 0 || bucket.state() == kNoThreads; });
}

// The smaller bucket goes into the larger, so that no run moves often.
void RunIndex::join_equal_buckets() {
  std::vector<Run> moving;
  for (auto bucket = buckets_.begin(); bucket != buckets_.end(); ++bucket) {
    const auto first = std::find_if(
        buckets_.begin(), bucket, [&](const StateBucket& other) { return other.state() == bucket->state(); });
    if (first == bucket || bucket->state() == kNoThreads) continue;
    if (first->size() < bucket->size()) std::iter_swap(first, bucket);
    bucket->take_all(moving);
    for (Run& run : moving) first->put(std::move(run));
    moving.clear();
  }
}

}  // namespace ep::pattern
