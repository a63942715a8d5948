#include "operators/detect/matcher/absence_search.hpp"

#include <algorithm>
#include <bit>
#include <string>
#include <utility>

namespace ep::pattern {
namespace {

// The two events that must happen. All further terms are barred.
constexpr TermId kOpener = 0;
constexpr TermId kCloser = 1;

// The key of every event for a term that has no inequality.
OrderKey common_key() { return {.kind = OrderKey::Kind::kNumber}; }

}  // namespace

AbsenceSearch::AbsenceSearch(const EventLog& log, Conditions& conditions)
    : log_(&log), conditions_(&conditions) {}

Serial AbsenceSearch::find(Serial start) {
  const EventLog& log = *log_;
  const auto first = static_cast<Slot>(log.index_of(start));
  extend(first);
  conditions_->focus(log[first].rows, start);
  const std::string bindings = conditions_->bind(kOpener, {});

  // A barred event that does not read the closer rules out all closers before it.
  Serial after = start;
  TermSet others = 0;
  for_each_term(conditions_->left_to_deadline() & ~only(kCloser), [&](TermId barred) {
    if (contains(conditions_->of(barred).sources, kCloser)) {
      others |= only(barred);
    } else if (const Slot event = recall_last(barred, bindings, after); event != kNoSlot) {
      after = log[event].serial - 1;
    }
  });
  const Slot closer =
      others == 0 ? recall_last(kCloser, bindings, after) : last_survivor(others, bindings, after);
  return closer == kNoSlot ? 0 : log[closer].serial;
}

// A closer that is ruled out whatever the start stays out of the index, so it is tried only once.
Slot AbsenceSearch::last_survivor(TermSet barred, std::string_view bindings, Serial after) {
  std::vector<Slot> set_aside;
  Slot closer = last(kCloser, bindings, after);
  for (; closer != kNoSlot; closer = last(kCloser, bindings, after)) {
    const EventLog::Entry& entry = (*log_)[closer];
    conditions_->focus(entry.rows, entry.serial);
    const std::string bound = conditions_->bind(kCloser, bindings);
    TermSet left = barred;
    while (left != 0 && last(first_of(left), bound, entry.serial) == kNoSlot) left &= left - 1;
    if (left == 0) break;
    terms_[kCloser].events.erase(closer);
    if (contains(conditions_->of(first_of(left)).sources, kOpener)) set_aside.push_back(closer);
  }
  for (const Slot event : set_aside) insert(kCloser, event);
  return closer;
}

// A condition may demand more than the index knows. Then many events fail it, but only once for equal
// bindings.
Slot AbsenceSearch::recall_last(TermId term, std::string_view bindings, Serial after) {
  const EventLog& log = *log_;
  Answer& answer = terms_[term].answers[std::string{bindings}];
  const Serial tried = std::exchange(answer.as_of, log[log.size() - 1].serial);
  if (const Slot newer = last(term, bindings, std::max(after, tried)); newer != kNoSlot) answer.event = newer;
  return answer.event != kNoSlot && log[answer.event].serial > after ? answer.event : kNoSlot;
}

// The first weight of an event is its serial, so each that is found prunes all earlier ones from the search.
Slot AbsenceSearch::last(TermId term, std::string_view bindings, Serial after) {
  const std::vector<Comparison>& inequalities = conditions_->of(term).inequalities;
  RangeIndex::Values probe{
      conditions_->hash_of_bindings(term, bindings), common_key(), {static_cast<double>(after), -1}};
  RangeIndex::Side side;
  if (!inequalities.empty()) {
    probe.key = inequalities[0].bound_key();
    side = {inequalities[0].wants == Comparison::Wants::kLess, inequalities[0].is_strict};
  }
  if (inequalities.size() > 1) probe.weights[1] = -inequalities[1].bound_weight();

  Slot found = kNoSlot;
  terms_[term].events.find(side, probe, [&](Slot event) {
    const EventLog::Entry& entry = (*log_)[event];
    conditions_->focus(entry.rows, entry.serial);
    if (conditions_->test(only(term), conditions_->readers(), bindings) != 0) {
      found = event;
      probe.weights[0] = static_cast<double>(entry.serial);
    }
    return true;
  });
  return found;
}

void AbsenceSearch::extend(Slot first) {
  const EventLog& log = *log_;
  const TermSet terms = conditions_->left_to_deadline();
  if (std::exchange(first_in_log_, log[0].serial) != log[0].serial) {
    terms_.assign(static_cast<std::size_t>(std::bit_width(terms)), {});
    end_ = 0;
  }
  for (end_ = std::max(end_, first); end_ < log.size(); ++end_)
    for_each_term(log[end_].terms & terms, [&](TermId term) { insert(term, end_); });
}

void AbsenceSearch::insert(TermId term, Slot event) {
  const EventLog::Entry& entry = (*log_)[event];
  const std::vector<Comparison>& inequalities = conditions_->of(term).inequalities;
  conditions_->focus(entry.rows, entry.serial);
  if (conditions_->test_own_parts(only(term)) == 0) return;
  terms_[term].events.insert(event, {conditions_->hash_of_event(term),
                                     inequalities.empty() ? common_key() : inequalities[0].event_key(),
                                     {static_cast<double>(entry.serial),
                                      inequalities.size() > 1 ? -inequalities[1].event_weight() : 0}});
}

}  // namespace ep::pattern
