#include "operators/detect/pattern/shelf.hpp"

#include "core/base/hash.hpp"

namespace ep::pattern {

void Shelf::Filing::insert(Slot slot, std::optional<std::uint64_t> hash) {
  if (slot >= links_.size()) links_.resize(slot + 1);
  links_[slot] = {hash};
  if (!hash) return;
  Slot& head = heads_.try_emplace(*hash, kNone).first.value();
  if (head != kNone) links_[head].previous = slot;
  links_[slot].next = std::exchange(head, slot);
}

void Shelf::Filing::erase(Slot slot) {
  const Link& link = links_[slot];
  if (!link.hash) return;
  if (link.next != kNone) links_[link.next].previous = link.previous;
  if (link.previous != kNone) {
    links_[link.previous].next = link.next;
  } else if (link.next != kNone) {
    heads_[*link.hash] = link.next;
  } else {
    heads_.erase(*link.hash);
  }
}

Shelf::Slot Shelf::Filing::first(std::uint64_t hash) const {
  const auto head = heads_.find(hash);
  return head == heads_.end() ? kNone : head->second;
}

Shelf::Shelf(StateId state, Conditions& conditions)
    : state_(state),
      conditions_(&conditions),
      by_equality_(static_cast<std::size_t>(std::popcount(conditions.equalities()))) {}

std::size_t Shelf::bytes() const {
  constexpr std::size_t kBytesPerFiling = 64;
  std::size_t total = size() * (2 + by_equality_.size()) * kBytesPerFiling;
  for (const auto& [after, slot] : by_start_) total += slots_[slot].run.bytes();
  return total;
}

void Shelf::follow(Branch branch, Serial event) {
  state_ = branch.to;
  if (branch.completes) renewed_ = event;
}

void Shelf::put(Run run) {
  const std::uint64_t hash = hash_bytes(run.bindings);
  for (Slot twin = by_bindings_.first(hash); twin != kNone; twin = by_bindings_.next(twin)) {
    if (slots_[twin].run.bindings != run.bindings) continue;
    return change_starts(twin, [&](StartSet& starts) { starts.absorb(std::move(run.starts)); });
  }
  if (vacant_.empty()) {
    vacant_.push_back(static_cast<Slot>(slots_.size()));
    slots_.emplace_back();
  }
  const Slot slot = vacant_.back();
  vacant_.pop_back();
  by_start_.emplace_hint(by_start_.end(), run.starts.after(), slot);
  by_bindings_.insert(slot, hash);
  for_each_term(conditions_->equalities(), [&](TermId reader) {
    filing_of(reader).insert(slot, conditions_->hash_of_bindings(reader, run.bindings));
  });
  slots_[slot] = {std::move(run), renewed_};
}

void Shelf::take_all(std::vector<Run>& out) {
  for (const auto& [after, slot] : by_start_) out.push_back(std::move(refreshed(slot)));
  *this = Shelf{state_, *conditions_};
}

void Shelf::take_satisfied(TermId reader, std::vector<Run>& out) {
  // This may take the slot off the shelf, so the loops step on first.
  const auto consider = [&](Slot slot) {
    if (conditions_->holds(reader, slots_[slot].run.bindings)) out.push_back(take(slot));
  };
  if (!contains(conditions_->equalities(), reader)) {
    for (auto entry = by_start_.begin(); entry != by_start_.end();) consider(entry++->second);
  } else if (const auto hash = conditions_->hash_of_event(reader)) {
    const Filing& filing = filing_of(reader);
    for (Slot slot = filing.first(*hash); slot != kNone;) consider(std::exchange(slot, filing.next(slot)));
  }
}

void Shelf::refresh(Run& run, Serial as_of) const {
  run.state = state_;
  if (as_of != renewed_) run.starts.renew(renewed_);
}

Run& Shelf::refreshed(Slot slot) {
  refresh(slots_[slot].run, std::exchange(slots_[slot].as_of, renewed_));
  return slots_[slot].run;
}

Run Shelf::take(Slot slot) {
  Run run = std::move(refreshed(slot));
  by_start_.erase({run.starts.after(), slot});
  vacate(slot);
  return run;
}

void Shelf::vacate(Slot slot) {
  by_bindings_.erase(slot);
  for (Filing& filing : by_equality_) filing.erase(slot);
  vacant_.push_back(slot);
}

Shelf::Filing& Shelf::filing_of(TermId reader) {
  const TermSet earlier_readers = conditions_->equalities() & (only(reader) - 1);
  return by_equality_[static_cast<std::size_t>(std::popcount(earlier_readers))];
}

}  // namespace ep::pattern
