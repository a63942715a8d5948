#include "operators/detect/matcher/state_bucket.hpp"

#include <algorithm>
#include <bit>
#include <ranges>
#include <utility>

#include "core/base/hash.hpp"
#include "core/base/prefetch.hpp"

namespace ep::pattern {
namespace {

constexpr double kAnyWeight = -kNoFork;

// So many runs are tried in search of a sample.
constexpr std::size_t kSampleTests = 4;

// A larger index is deeper, and less of it is in the cache.
std::size_t tests_per_insertion(std::size_t runs) {
  const auto depth = static_cast<std::size_t>(std::bit_width(runs));
  return depth * depth / 10;
}

// The longer a run has waited, the more it weighs.
double weight_of_age(Serial since) { return -static_cast<double>(since); }

// For a condition without an inequality.
OrderKey only_key() { return {.kind = OrderKey::Kind::kNumber}; }

}  // namespace

StateBucket::StateBucket(StateId state, Conditions& conditions) : state_(state), conditions_(&conditions) {}

void StateBucket::follow(Branch branch, Serial event) {
  state_ = branch.to;
  if (branch.completes) renewed_ = event;
}

void StateBucket::put(Run run) {
  // A run that has forked stays apart, or the starts of its twin would have it fork again.
  std::optional<std::uint64_t> hash;
  if (run.lowest_hurdle == kNoFork) hash = hash_bytes(run.bindings) + run.since;
  for (Slot twin = hash ? by_bindings_.first(*hash) : kNoSlot; twin != kNoSlot;
       twin = by_bindings_.next(twin)) {
    if (!slots_[twin].run.can_absorb(run)) continue;
    return change_run(twin, [&](Run& stored) { stored.absorb(std::move(run), *conditions_); });
  }
  conditions_->count_tests(tests_per_insertion(size()));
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
  const std::optional<std::uint64_t> hash = conditions_->hash_of_bindings(reader, run.bindings);
  const Condition& condition = conditions_->of(reader);
  const std::vector<Comparison>& inequalities = condition.inequalities;
  if (!is_ordered(reader)) return by_reader_[reader].equal.insert(slot, hash);
  conditions_->focus_on_bindings(run.bindings);
  const Weights weights{condition.next_inequality ? run.lowest_hurdle : weight_of_age(run.since),
                        inequalities.size() > 1 ? inequalities[1].bound_weight() : 0};
  by_reader_[reader].ordered.insert(
      slot, {hash, inequalities.empty() ? only_key() : inequalities[0].bound_key(), weights});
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
  // The event's own hurdle lies between these.
  double at_least = kAnyWeight;
  double hurdle = kNoFork;
  if (const std::optional<Comparison>& next = conditions_->of(reader).next_inequality) {
    const std::string bindings = conditions_->bind(reader, {});
    conditions_->focus_on_bindings(bindings);
    const OrderKey easier = next->bound_key();
    if (easier.kind == OrderKey::Kind::kNull) return;
    at_least = next->hurdle_of(easier, at_least);
    hurdle = next->hurdle_of(next->bound_key(/*is_lenient=*/false), hurdle);
  }
  std::vector<Slot> candidates;
  find_candidates(reader, at_least, [&](Slot slot) {
    prefetch(&slots_[candidates.emplace_back(slot)]);
    return true;
  });
  std::erase_if(candidates,
                [&](Slot slot) { return !conditions_->holds(reader, slots_[slot].run.bindings); });
  // Sets of starts are quickest to merge in this order.
  std::ranges::sort(candidates, {}, [&](Slot slot) { return slots_[slot].run.starts.after(); });
  for (const Slot slot : candidates) {
    lower_hurdle(slot, hurdle);
    if (!try_fork || !try_fork(refreshed(slot))) out.push_back(take(slot));
  }
}

void StateBucket::take_linked(Link link, std::vector<Run>& out) {
  std::vector<Slot> linked;
  find_candidates(link.reader, weight_of_age(link.event), [&](Slot slot) {
    const Run& run = slots_[slot].run;
    if (run.since < link.event && conditions_->holds(link.reader, run.bindings)) linked.push_back(slot);
    return true;
  });
  for (const Slot slot : linked) out.push_back(take(slot));
}

void StateBucket::take_one_satisfied(TermId reader, std::vector<Run>& out) {
  if (const Slot slot = find_satisfied(reader, kSampleTests); slot != kNoSlot) out.push_back(take(slot));
}

Slot StateBucket::find_satisfied(TermId reader, std::size_t enough_tests) {
  Slot found = kNoSlot;
  std::size_t tests = 0;
  find_candidates(reader, kAnyWeight, [&](Slot slot) {
    if (conditions_->holds(reader, slots_[slot].run.bindings)) found = slot;
    return found == kNoSlot && ++tests < enough_tests;
  });
  return found;
}

void StateBucket::lower_hurdle(Slot slot, double hurdle) {
  double& lowest = slots_[slot].run.lowest_hurdle;
  if (hurdle >= lowest) return;
  if (std::exchange(lowest, hurdle) == kNoFork) {
    by_bindings_.erase(slot);
    by_bindings_.insert(slot, std::nullopt);
  }
  for_each_term(indexed_ & conditions_->inequalities(), [&](TermId reader) {
    if (conditions_->of(reader).next_inequality) by_reader_[reader].ordered.lower_first_weight(slot, hurdle);
  });
}

void StateBucket::find_candidates(TermId reader, double least_weight, const RangeIndex::Visit& visit) {
  const TermSet indexable = conditions_->equalities() | conditions_->inequalities();
  if (!contains(scanned_ & indexable, reader)) {
    scanned_ |= only(reader);
    for (const auto& [after, slot] : by_start_.unordered()) {
      // An index would go on to the keys of other kinds.
      if (!visit(slot) && !contains(indexable, reader)) break;
    }
    return;
  }
  if (!contains(indexed_, reader)) build_index(reader);
  ReaderIndex& index = by_reader_[reader];
  const std::optional<std::uint64_t> hash = conditions_->hash_of_event(reader);
  const std::vector<Comparison>& inequalities = conditions_->of(reader).inequalities;
  if (!is_ordered(reader)) {
    Slot slot = hash ? index.equal.first(*hash) : kNoSlot;
    while (slot != kNoSlot && visit(slot)) slot = index.equal.next(slot);
    return;
  }
  const Weights weights{least_weight, inequalities.size() > 1 ? inequalities[1].event_weight() : kAnyWeight};
  if (inequalities.empty()) return index.ordered.find({}, {hash, only_key(), weights}, visit);
  const RangeIndex::Side side{inequalities[0].wants == Comparison::Wants::kGreater,
                              inequalities[0].is_strict};
  index.ordered.find(side, {hash, inequalities[0].event_key(), weights}, visit);
}

void StateBucket::drop_through(StartId start, const VisitExpiring& visit) {
  if (std::exchange(parked_as_of_, renewed_) != renewed_) {
    while (!parked_.empty()) refreshed(parked_.begin()->second);
  }
  for (const auto& [covered, slot] : parked_ | std::views::reverse) {
    if (covered != parked_.rbegin()->first) break;
    slots_[slot].run.state = state_;
    if (!visit(slots_[slot].run)) break;
  }
  while (size() > 0 && by_start_.top().first < start) {
    const Slot slot = by_start_.top().second;
    visit(refreshed(slot));
    change_run(slot, [&](Run& run) { run.starts.drop_through(start); });
    if (const StartSet& left = slots_[slot].run.starts; !left.empty() && left.after() == start) park(slot);
  }
  dropped_through_ = start;
}

void StateBucket::park(Slot slot) {
  const StartSet& starts = slots_[slot].run.starts;
  parked_.emplace(slots_[slot].parked_under.emplace(starts.first_covers()), slot);
  by_start_.change(starts.stretches().front().last - 1, slot);
}

void StateBucket::refresh(Run& run, Serial as_of) const {
  run.state = state_;
  if (as_of != renewed_) run.starts.renew(renewed_);
  run.starts.drop_through(dropped_through_);
}

Run& StateBucket::refreshed(Slot slot) {
  Stored& stored = slots_[slot];
  refresh(stored.run, std::exchange(stored.as_of, renewed_));
  if (const std::optional<Serial> covered = std::exchange(stored.parked_under, std::nullopt)) {
    parked_.erase({*covered, slot});
    by_start_.change(stored.run.starts.after(), slot);
  }
  return stored.run;
}

Run StateBucket::take(Slot slot) {
  Run run = std::move(refreshed(slot));
  vacate(slot);
  return run;
}

void StateBucket::vacate(Slot slot) {
  by_start_.erase(slot);
  by_bindings_.erase(slot);
  for_each_term(indexed_, [&](TermId reader) {
    is_ordered(reader) ? by_reader_[reader].ordered.erase(slot) : by_reader_[reader].equal.erase(slot);
  });
  vacant_.push_back(slot);
}

}  // namespace ep::pattern
