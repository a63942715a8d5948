#include "operators/detect/matcher/event_log.hpp"

#include <algorithm>

namespace ep::pattern {
namespace {

// So many entries are looked at one by one before an index seems worth building.
constexpr std::size_t kShortWalk = 16;

// Those of the first two inequalities, in the place of `others`.
Weights weights_of(const std::vector<Comparison>& inequalities, double (Comparison::*side)() const,
                   Weights others) {
  for (std::size_t i = 0; i < std::min(inequalities.size(), others.size()); ++i)
    others[i] = (inequalities[i].*side)();
  return others;
}

}  // namespace

std::size_t EventLog::index_of(Serial serial) const {
  const auto entry =
      std::partition_point(entries_.begin() + static_cast<std::ptrdiff_t>(dropped_), entries_.end(),
                           [&](const Entry& other) { return other.serial < serial; });
  return static_cast<std::size_t>(entry - entries_.begin());
}

std::size_t EventLog::skip_to(TermSet terms, std::string_view bindings, std::size_t index,
                              Conditions& conditions) {
  const bool has_comparison = (terms & (conditions.equalities() | conditions.inequalities())) != 0;
  for (std::size_t i = index; i < index + kShortWalk; ++i) {
    if (i == size()) return i;
    if ((entries_[i].terms & terms) == 0) continue;
    if (!has_comparison || size() - i < kShortWalk) return i;
    break;
  }
  const auto& places = updated_index(conditions).places;
  std::size_t nearest = size();
  for_each_term(terms, [&](TermId term) {
    const auto hash = conditions.hash_of_bindings(term, bindings);
    const auto found = hash ? places.find(*hash + term) : places.end();
    if (found == places.end()) return;
    const Weights bound = weights_of(conditions.of(term).inequalities, &Comparison::bound_weight, {1, 1});
    const auto first = std::ranges::lower_bound(found->second, index, {}, &Place::index);
    const auto place = std::find_if(first, found->second.end(), [&](const Place& other) {
      return other.index >= nearest || exceed(bound, other.weights);
    });
    conditions.count_tests(static_cast<std::size_t>(place - first) / kWeighingsPerTest);
    if (place != found->second.end()) nearest = std::min(nearest, place->index);
  });
  return nearest;
}

const EventLog::Index& EventLog::updated_index(Conditions& conditions) {
  if (!index_) index_ = std::make_unique<Index>(Index{.covered = dropped_});
  for (std::size_t& i = index_->covered; i < size(); ++i) {
    conditions.focus(entries_[i].rows, entries_[i].serial);
    for_each_term(entries_[i].terms, [&](TermId term) {
      const auto hash = conditions.hash_of_event(term);
      if (!hash) return;
      index_->places[*hash + term].push_back(
          {i, weights_of(conditions.of(term).inequalities, &Comparison::event_weight, {0, 0})});
    });
  }
  return *index_;
}

void EventLog::append(Serial serial, TermSet terms, const EventRows& rows) {
  if (terms != 0) {
    entries_.push_back({serial, terms, rows});
  } else if (!entries_.empty() && entries_.back().terms != 0) {
    entries_.push_back({serial});  // It keeps two events from being adjacent, and a second would add nothing.
  }
}

void EventLog::drop_before(Serial serial) {
  for (; dropped_ < size() && entries_[dropped_].serial < serial; ++dropped_) {
    const EventRows freed = std::move(entries_[dropped_].rows);  // Assigning would keep its memory.
  }
  if (2 * dropped_ <= size()) return;
  entries_.erase(entries_.begin(), entries_.begin() + static_cast<std::ptrdiff_t>(dropped_));
  dropped_ = 0;
  index_.reset();
}

void EventLog::save(StateWriter& out) const {
  out.number(size() - dropped_);
  for (std::size_t i = dropped_; i < size(); ++i) {
    out.number(entries_[i].serial);
    out.number(entries_[i].terms);
    entries_[i].rows.save(out);
  }
}

void EventLog::restore(StateReader& in, TermSet all_terms) {
  entries_.resize(in.count());
  for (Entry& entry : entries_) {
    entry.serial = in.number();
    entry.terms = in.number() & all_terms;
    entry.rows.restore(in);
  }
}

}  // namespace ep::pattern
