// Chooses how the matcher finds the runs that an event satisfies, where one look-up for each would be too
// slow.
#include <algorithm>
#include <bit>
#include <map>
#include <span>

#include "operators/detect/pattern/analysis.hpp"
#include "operators/detect/pattern/conditions.hpp"

namespace ep::pattern {

void Conditions::choose_indexes(const Pattern& pattern) {
  if (aggregated_ != 0 || private_readers_ != 0) return;
  choose_sorted();
  if ((readers_ & ~sorted_) != 0)
    pattern.ends_in_absence() ? choose_left_to_deadline(pattern) : choose_postponed(pattern);
  number_sorted_bounds();
}

void Conditions::number_sorted_bounds() {
  std::map<std::string, std::size_t> numbers;
  for_each_term(sorted_ & readers_, [&](TermId reader) {
    Condition& condition = conditions_[reader];
    const auto add = [&](const auto& test) {
      const auto [entry, is_new] = numbers.emplace(test.bound_name(), sorted_bounds_.size());
      condition.bound_numbers.push_back(entry->second);
      if (is_new) sorted_bounds_.emplace_back([&test] { return test.bound_range(); });
    };
    for (const Comparison& inequality : condition.inequalities) add(inequality);
    for (const std::unique_ptr<BoundedPart>& part : condition.bounded_parts) add(*part);
  });
}

void Conditions::choose_sorted() {
  if (offered_.size() == 0) return;
  const TermSet later = still_open_[static_cast<std::size_t>(std::bit_width(offered_.terms())) - 1];
  std::set<std::size_t> ordered;
  bool are_alike = (later & demand_more_) == 0;
  for_each_term(later & readers_, [&](TermId reader) {
    const Condition& condition = conditions_[reader];
    ordered.insert(condition.ordered_columns.begin(), condition.ordered_columns.end());
    are_alike =
        are_alike && std::ranges::equal(condition.equalities, of(first_of(later & readers_)).equalities, {},
                                        &Comparison::bound_text, &Comparison::bound_text);
  });
  if (are_alike && ordered.size() == 1) sorted_ = later;
}

// Its forks go on waiting, have no use for the bindings of the runs that it satisfies, and leave those as
// they are.
bool Conditions::can_postpone(const Pattern& pattern, TermId id) const {
  const Place& place = pattern.terms[id].place;
  const std::optional<TermId> before = plain_predecessor(pattern, id);
  // The runs that meet an equality mostly become one, unless they bind the event.
  const TermSet looked_up = inequalities_ | (equalities_ & sources());
  if (!before || !contains(looked_up & ~sorted_, id) || !contains(sources(), *before) ||
      pattern.terms[*before].is_greedy()) {
    return false;
  }
  for (std::size_t column = 0; column < offered_.size(); ++column) {
    if ((offered_[column].terms & place.earlier) != 0 && (readers_of_column_[column] & still_open_[id]) != 0)
      return false;
  }
  const auto rest = std::span{pattern.nodes[pattern.root].parts}.subspan(place.stage + 1);
  return !std::ranges::all_of(rest, [&](NodeId part) { return pattern.nodes[part].is_optional; });
}

// A run with links can fork again only by another link, so this goes backwards.
void Conditions::choose_postponed(const Pattern& pattern) {
  for (auto id = static_cast<TermId>(pattern.terms.size()); id-- > 0;) {
    const bool is_source = contains(sources(), id);
    if (!can_postpone(pattern, id)) {
      if (is_source) return;
    } else if (is_source || pattern.terms[id].place.end_matters) {
      postponed_ |= only(id);
      before_postponed_ |= only(*plain_predecessor(pattern, id));
      conditions_[id].next_inequality.reset();
    }
  }
}

// Two single events with only single events barred after them, and an inequality that reads the first.
void Conditions::choose_left_to_deadline(const Pattern& pattern) {
  const auto is_plain = [&](const Node& node) {
    if (node.kind == Node::Kind::kTerm) return pattern.terms[node.term].is_single();
    return node.kind == Node::Kind::kOr || &node == &pattern.nodes[pattern.root];
  };
  if (pattern.nodes[pattern.root].terms != (only(0) | only(1)) || !plain_predecessor(pattern, 1) ||
      !std::ranges::all_of(pattern.nodes, is_plain)) {
    return;
  }
  for_each_term(inequalities_,
                [&](TermId reader) { before_postponed_ |= conditions_[reader].sources & only(0); });
  if (before_postponed_ == 0) return;
  left_to_deadline_ = pattern.all_terms() & ~only(0);
  sorted_ = 0;
}

}  // namespace ep::pattern
