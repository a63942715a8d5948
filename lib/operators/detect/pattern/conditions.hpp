// The [conditions] of a pattern. One that reads only its own event is *immediate*: it is tested on arrival.
// The others are *deferred* until the event is matched, and read its EventRows.
//
// A term whose condition reads an earlier term is a *reader*, and that earlier term is a *source*. The
// *bindings* of a partial match are what it remembers of its sources: a row with the offered columns,
// followed by the state of each aggregate.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "operators/detect/pattern/bounded_part.hpp"
#include "operators/detect/pattern/comparison.hpp"
#include "operators/detect/pattern/row_layout.hpp"
#include "operators/detect/pattern/running_aggregate.hpp"
#include "operators/detect/pattern/syntax.hpp"
#include "operators/detect/pattern/tail_condition.hpp"
#include "operators/types/shared_expressions.hpp"

namespace ep::pattern {

struct Condition {
  types::SharedExpression* immediate = nullptr;
  std::optional<sql::Expression> deferred;
  std::size_t weight = 1;                  // What testing it costs, in tests of a simple condition.
  TermSet sources = 0;                     // The earlier terms that it reads.
  std::vector<sql::Expression> own_parts;  // The parts of its AND that read no earlier term.
  std::vector<Comparison> equalities;
  std::vector<Comparison> inequalities;
  std::vector<std::unique_ptr<BoundedPart>> bounded_parts;
  // The columns of the bindings that those read.
  std::set<std::size_t> equated_columns;
  std::set<std::size_t> ordered_columns;
  // For a sorted() reader: the place among sorted_bounds() for each inequality, then each bounded part.
  std::vector<std::size_t> bound_numbers;
  // For b in `a -> b[v > a.v] -> c[v > b.v]`: the one inequality through which the next term reads this one.
  std::optional<Comparison> next_inequality;
};

class Conditions {
 public:
  // Throws UsageError. Both arguments must outlive this object.
  Conditions(const Pattern& pattern, types::SharedExpressions& expressions);
  Conditions(const Conditions&) = delete;
  Conditions& operator=(const Conditions&) = delete;

  const Condition& of(TermId term) const { return conditions_[term]; }
  TermSet readers() const { return readers_; }
  TermSet sources() const { return offered_.terms() | aggregated_ | postponed_; }
  // The sources that an aggregate runs over. All their events are bound, and not only the last.
  TermSet aggregated() const { return aggregated_; }
  // Whether an aggregate has a value for every choice of N events out of many.
  bool aggregates_choices() const { return aggregates_choices_; }
  // The readers and sources of references that lie wholly inside a negated part.
  TermSet private_readers() const { return private_readers_; }
  TermSet private_sources() const { return private_sources_; }
  // The readers that have equalities, and those that have an inequality.
  TermSet equalities() const { return equalities_; }
  TermSet inequalities() const { return inequalities_; }
  // The terms that may come after the last source, if they ask nothing of earlier events but inequalities
  // and bounded parts with one value, and equalities that they all share. Runs that wait only for these suit
  // a RunTree.
  TermSet sorted() const { return sorted_; }
  // The different values that those read of the bindings in focus.
  std::span<const std::function<KeyRange()>> sorted_bounds() const { return sorted_bounds_; }
  // The readers whose forks get a Link.
  TermSet postponed() const { return postponed_; }
  // If the pattern suits AbsenceSearch: all terms but the first.
  TermSet left_to_deadline() const { return left_to_deadline_; }
  // The sources that come just before either of those.
  TermSet before_postponed() const { return before_postponed_; }
  TermSet deferred() const { return deferred_; }
  // The terms for whose events an expression may fail once they are matched.
  TermSet fallible() const { return deferred_ | aggregated_ | (tail_ ? only(tail_->source) : 0); }
  // If there is one, its source is not among aggregated(), and holds() takes its reader's condition for
  // granted.
  const std::optional<TailCondition>& tail() const { return tail_; }
  bool is_deterministic() const;
  bool reads_whole_events() const {
    return own_.has_whole_event() || offered_.has_whole_event() || previous_.has_whole_event();
  }
  bool uses_previous() const { return previous_depth_ > 0; }

  // Returns `terms` without those whose immediate conditions do not hold. Throws RecordError.
  TermSet screen(const Event& event, TermSet terms) const {
    for_each_term(terms & immediate_, [&](TermId term) {
      if (!conditions_[term].immediate->holds(event)) terms &= ~only(term);
    });
    return terms;
  }
  void extract(const Event& event, TermSet terms, EventRows& rows) const;

  // Gives `rows` what PREV reads of the events before it, which `recent` holds, and adds its own to `recent`.
  void link(EventRows& rows, std::string& recent) const;

  // The rest is about the event in focus. A condition that fails to evaluate does not hold.
  void focus(const EventRows& rows, std::uint64_t serial) {
    rows_ = &rows;
    serial_ = serial;
  }
  bool holds(TermId term, std::string_view bindings);
  // Returns `terms` without those of `untested` whose conditions do not hold.
  TermSet test(TermSet terms, TermSet untested, std::string_view bindings);
  // Returns `terms` without the readers that the event cannot stand for under any bindings.
  TermSet test_own_parts(TermSet terms) const;
  // For the tail(): notes a failure if an aggregate cannot take the event as its source.
  void check_samples();
  // For the tail(): tests the event as its reader, with an accumulator for each aggregate.
  bool holds_for(const aggregates::Accumulators& accumulators, std::string_view bindings);
  // Returns the tail(), ready for may_hold() with the event as its reader.
  TailCondition& prepare_tail(std::string_view bindings) {
    bindings_ = bindings;
    tail_->read_event();
    return *tail_;
  }
  // Returns the bindings once `source` has taken the event. They are never empty.
  std::string bind(TermId source, std::string_view bindings);
  // Returns only as much of `bindings` as the final absence reads.
  std::string final_bindings(std::string_view bindings) const;

  // The two sides of the equalities of `term`, as hashes. It can hold only if both exist and are equal. Both
  // are 0 for a term that has no equality.
  std::optional<std::uint64_t> hash_of_event(TermId term);
  std::optional<std::uint64_t> hash_of_bindings(TermId term, std::string_view bindings);
  // Returns as much of `bindings` as the equalities of `term` read.
  std::string equated_cells(TermId term, std::string_view bindings) const;
  // For the bound side of a Comparison.
  void focus_on_bindings(std::string_view bindings) { bindings_ = bindings; }

  // The work since the last call, in units of one test of a simple condition.
  std::uint64_t take_tests() { return std::exchange(tests_, 0); }
  void count_tests(std::uint64_t count) { tests_ += count; }
  // For work that may go on for long in one step.
  void count_and_check_tests(std::uint64_t count);
  // `check` is called whenever very many have not been taken. It may throw.
  void watch_tests(std::function<void()> check) { check_tests_ = std::move(check); }

  // Returns why an expression failed to evaluate since the last call, if one did.
  std::optional<std::string> take_failure() { return std::exchange(failure_, std::nullopt); }
  // For `work` that looks back at earlier events: the event in hand is not to blame for a failure there.
  template <typename Work>
  void ignoring_failures(Work work) {
    std::optional<std::string> failure = take_failure();
    work();
    failure_ = std::move(failure);
  }

 private:
  class Compiler;  // In condition_compiler.cpp, with the constructor.

  struct Aggregate {
    TermId source = 0;
    TermId reader = 0;
    RunningAggregate running;
  };

  // In index_choice.cpp.
  void choose_indexes(const Pattern& pattern);
  void choose_sorted();
  void number_sorted_bounds();
  bool can_postpone(const Pattern& pattern, TermId id) const;
  void choose_postponed(const Pattern& pattern);
  void choose_left_to_deadline(const Pattern& pattern);

  void note_failure(const RecordError& error);
  void append_aggregate(std::string& bound, Aggregate& aggregate, TermId source, std::string_view cell);
  std::optional<std::uint64_t> hash_of(TermId term, const sql::Expression Comparison::* side) const;

  calendar::Zone zone_;
  std::vector<Condition> conditions_;
  TermSet immediate_ = 0;
  TermSet deferred_ = 0;
  TermSet readers_ = 0;
  TermSet aggregated_ = 0;
  bool aggregates_choices_ = false;
  TermSet private_readers_ = 0;
  TermSet private_sources_ = 0;
  TermSet equalities_ = 0;
  TermSet inequalities_ = 0;
  TermSet demand_more_ = 0;  // The readers with more than comparisons, bounded parts and own parts.
  TermSet sorted_ = 0;
  std::vector<std::function<KeyRange()>> sorted_bounds_;
  TermSet postponed_ = 0;
  TermSet left_to_deadline_ = 0;
  TermSet before_postponed_ = 0;

  RowLayout own_;
  RowLayout offered_;
  RowLayout previous_;
  std::vector<TermSet> readers_of_column_;  // For each column of the bindings.
  std::vector<Aggregate> aggregates_;
  std::optional<TailCondition> tail_;
  // For each term: those that may yet be tested once it has taken an event.
  std::vector<TermSet> still_open_;
  TermSet final_readers_ = 0;
  std::size_t previous_depth_ = 0;  // 2 for PREV(PREV(x)).

  const EventRows* rows_ = nullptr;
  std::uint64_t serial_ = 0;
  std::string_view bindings_;
  std::optional<std::string> failure_;
  std::uint64_t tests_ = 0;
  std::function<void()> check_tests_;
};

}  // namespace ep::pattern
