#include "operators/detect/matcher/state_bucket.hpp"

#include <algorithm>
#include <utility>

#include "core/base/hash.hpp"
#include "core/base/prefetch.hpp"

namespace ep::pattern {
namespace {

// The rounding of an inequality's bound side that makes it easier to meet, and the one that makes it harder.
Rounding easier(const Comparison& inequality) {
  return inequality.wants == Comparison::Wants::kGreater ? Rounding::kDown : Rounding::kUp;
}
Rounding harder(const Comparison& inequality) {
  return inequality.wants == Comparison::Wants::kGreater ? Rounding::kUp : Rounding::kDown;
}

// Returns the bound side of an inequality as a number that is lower if it is easier to meet.
double hurdle_of(const Comparison& inequality, const OrderKey& bound, double if_unknown) {
  if (bound.kind == OrderKey::Kind::kNull) return kNoFork;
  if (bound.kind != OrderKey::Kind::kNumber && bound.kind != OrderKey::Kind::kTime) return if_unknown;
  return inequality.wants == Comparison::Wants::kGreater ? bound.number : -bound.number;
}

}  // namespace

StateBucket::StateBucket(StateId state, Conditions& conditions) : state_(state), conditions_(&conditions) {}

void StateBucket::follow(Branch branch, Serial event) {
  state_ = branch.to;
  if (branch.completes) renewed_ = event;
}

void StateBucket::put(Run run) {
  // A run that has forked stays apart, or the starts of its twin would have it fork again.
  std::optional<std::uint64_t> hash;
  if (run.lowest_hurdle == kNoFork) hash = hash_bytes(run.bindings);
  for (Slot twin = hash ? by_bindings_.first(*hash) : kNoSlot; twin != kNoSlot;
       twin = by_bindings_.next(twin)) {
    if (slots_[twin].run.bindings != run.bindings) continue;
    return change_run(twin, [&](Run& stored) { stored.absorb(std::move(run)); });
  }
  if (vacant_.empty()) {
    vacant_.push_back(static_cast<Slot>(slots_.size()));
    slots_.emplace_back();
  }
  const Slot slot = vacant_.back();
  vacant_.pop_back();
  by_start_.insert(run.starts.after(), slot);
  by_bindings_.insert(slot, hash);
  slots_[slot] = {std::move(run), renewed_};
  for_each_term(indexed_, [&](TermId reader) { add_to_index(reader, slot); });
}

void StateBucket::build_index(TermId reader) {
  indexed_ |= only(reader);
  if (reader >= by_reader_.size()) by_reader_.resize(reader + 1);
  for (const auto& [after, slot] : by_start_.unordered()) add_to_index(reader, slot);
}

void StateBucket::add_to_index(TermId reader, Slot slot) {
  const Run& run = slots_[slot].run;
  const std::optional<Comparison>& inequality = conditions_->of(reader).inequality;
  if (!inequality)
    return by_reader_[reader].equal.insert(slot, conditions_->hash_of_bindings(reader, run.bindings));
  by_reader_[reader].ordered.insert(
      slot, conditions_->order_of(inequality->bound_side, run.bindings, easier(*inequality)),
      conditions_->of(reader).next_inequality ? run.lowest_hurdle : kNoFork);
}

void StateBucket::take_all(std::vector<Run>& out) {
  for (const auto& [after, slot] : by_start_.sorted()) out.push_back(std::move(refreshed(slot)));
  *this = StateBucket{state_, *conditions_};
}

// In `a -> b[v > a.v] -> c[v > b.v]` every waiting a would fork at every greater b. But b.v is only a
// *hurdle* for c, so a run that has forked with one hurdle gains nothing from a higher one, and is left
// alone.
void StateBucket::take_satisfied(TermId reader, std::vector<Run>& out,
                                 const std::function<bool(const Run&)>& try_fork) {
  std::vector<Slot> candidates;
  const double hurdle = find_candidates(reader, candidates);
  for (const Slot slot : candidates) prefetch(&slots_[slot]);
  std::erase_if(candidates,
                [&](Slot slot) { return !conditions_->holds(reader, slots_[slot].run.bindings); });
  // Sets of starts are quickest to merge in this order.
  std::ranges::sort(candidates, {}, [&](Slot slot) { return slots_[slot].run.starts.after(); });
  for (const Slot slot : candidates) {
    lower_hurdle(slot, hurdle);
    if (!try_fork || !try_fork(refreshed(slot))) out.push_back(take(slot));
  }
}

void StateBucket::lower_hurdle(Slot slot, double hurdle) {
  double& lowest = slots_[slot].run.lowest_hurdle;
  if (hurdle >= lowest) return;
  if (std::exchange(lowest, hurdle) == kNoFork) {
    by_bindings_.erase(slot);
    by_bindings_.insert(slot, std::nullopt);
  }
  for_each_term(indexed_ & conditions_->inequalities(), [&](TermId reader) {
    if (conditions_->of(reader).next_inequality) by_reader_[reader].ordered.lower_weight(slot, hurdle);
  });
}

// Returns the hurdle that the event sets for the next term, or kNoFork.
double StateBucket::find_candidates(TermId reader, std::vector<Slot>& out) {
  if (!contains(scanned_ & (conditions_->equalities() | conditions_->inequalities()), reader)) {
    scanned_ |= only(reader);
    for (const auto& [after, slot] : by_start_.unordered()) out.push_back(slot);
    return kNoFork;
  }
  if (!contains(indexed_, reader)) build_index(reader);
  const Condition& condition = conditions_->of(reader);
  ReaderIndex& index = by_reader_[reader];
  if (!condition.inequality) {
    const std::optional<std::uint64_t> hash = conditions_->hash_of_event(reader);
    for (Slot slot = hash ? index.equal.first(*hash) : kNoSlot; slot != kNoSlot;
         slot = index.equal.next(slot)) {
      out.push_back(slot);
    }
    return kNoFork;
  }
  double at_least = -kNoFork;
  double at_most = kNoFork;
  if (const std::optional<Comparison>& next = condition.next_inequality) {
    const std::string bindings = conditions_->bind(reader, {});
    at_least = hurdle_of(*next, conditions_->order_of(next->bound_side, bindings, easier(*next)), at_least);
    at_most = hurdle_of(*next, conditions_->order_of(next->bound_side, bindings, harder(*next)), at_most);
  }
  const Comparison& inequality = *condition.inequality;
  index.ordered.find(inequality, conditions_->order_of(inequality.event_side, {}, harder(inequality)),
                     at_least, out);
  return at_most;
}

void StateBucket::refresh(Run& run, Serial as_of) const {
  run.state = state_;
  if (as_of != renewed_) run.starts.renew(renewed_);
}

Run& StateBucket::refreshed(Slot slot) {
  refresh(slots_[slot].run, std::exchange(slots_[slot].as_of, renewed_));
  return slots_[slot].run;
}

Run StateBucket::take(Slot slot) {
  Run run = std::move(refreshed(slot));
  vacate(slot);
  return run;
}

void StateBucket::vacate(Slot slot) {
  by_start_.erase(slot);
  by_bindings_.erase(slot);
  for_each_term(indexed_ & conditions_->equalities(),
                [&](TermId reader) { by_reader_[reader].equal.erase(slot); });
  for_each_term(indexed_ & conditions_->inequalities(),
                [&](TermId reader) { by_reader_[reader].ordered.erase(slot); });
  vacant_.push_back(slot);
}

}  // namespace ep::pattern
