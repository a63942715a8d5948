#include "operators/detect/pattern/conditions.hpp"

#include <algorithm>

namespace ep::pattern {
namespace {

// What other work costs, beside a test.
constexpr std::size_t kTestsPerBinding = 2;
constexpr std::size_t kTestsPerAggregate = 4;
constexpr std::size_t kBytesPerTest = 64;

constexpr std::uint64_t kTestsPerCheck = 1'000'000;

}  // namespace

bool Conditions::is_deterministic() const {
  return std::ranges::all_of(conditions_, [](const Condition& condition) {
    return (condition.immediate == nullptr || condition.immediate->expression().is_deterministic()) &&
           (!condition.deferred || condition.deferred->is_deterministic());
  });
}

void Conditions::extract(const Event& event, TermSet terms, EventRows& rows) const {
  own_.extract(event, terms, rows.own);
  offered_.extract(event, terms, rows.offered);
  previous_.extract(event, kEveryEvent, rows.previous);
  // One more column keeps the row of an event from ever being empty.
  if (uses_previous()) rows.previous += '\n';
}

void Conditions::link(EventRows& rows, std::string& recent) const {
  const std::size_t unreachable = skip_columns(recent, (previous_depth_ - 1) * (previous_.size() + 1)).size();
  rows.previous.append(recent, 0, recent.size() - unreachable);
  recent.swap(rows.previous);
}

void Conditions::count_and_check_tests(std::uint64_t count) {
  tests_ += count;
  if (tests_ > kTestsPerCheck && check_tests_) check_tests_();
}

bool Conditions::holds(TermId term, std::string_view bindings) {
  if (tail_ && term == tail_->reader) return true;
  bindings_ = bindings;
  count_and_check_tests(conditions_[term].weight + (bindings.size() / kBytesPerTest));
  try {
    return conditions_[term].deferred->holds(Event{});
  } catch (const RecordError& error) {
    note_failure(error);
    return false;
  }
}

void Conditions::check_samples() {
  try {
    aggregates::Sample sample;
    for (const TailCondition::Aggregate& aggregate : tail_->aggregates) aggregate.call->read(Event{}, sample);
  } catch (const RecordError& error) {
    note_failure(error);
  }
}

bool Conditions::holds_for(const aggregates::Accumulators& accumulators, std::string_view bindings) {
  bindings_ = bindings;
  try {
    for (std::size_t i = 0; i < tail_->aggregates.size(); ++i) {
      const Value value = tail_->aggregates[i].value = tail_->aggregates[i].call->result(accumulators[i]);
      tests_ += value.type() == Type::kArray ? value.elements().size() : 1;
    }
    return conditions_[tail_->reader].deferred->holds(Event{});
  } catch (const RecordError& error) {
    note_failure(error);
    return false;
  }
}

TermSet Conditions::test(TermSet terms, TermSet untested, std::string_view bindings) {
  for_each_term(terms & untested, [&](TermId term) {
    if (!holds(term, bindings)) terms &= ~only(term);
  });
  return terms;
}

TermSet Conditions::test_own_parts(TermSet terms) const {
  for_each_term(terms & readers_, [&](TermId term) {
    try {
      const auto is_met = [](const sql::Expression& part) { return part.holds(Event{}); };
      if (!std::ranges::all_of(conditions_[term].own_parts, is_met)) terms &= ~only(term);
    } catch (const RecordError&) {
      return;  // The whole condition is then tested, and reports the failure if it gets that far.
    }
  });
  return terms;
}

// What nothing will read again is left out, so that partial matches which differ only there become one.
std::string Conditions::bind(TermId source, std::string_view bindings) {
  tests_ += kTestsPerBinding + (bindings.size() / kBytesPerTest);
  std::string bound;
  for (std::size_t column = 0; column < readers_of_column_.size(); ++column) {
    const std::string_view cell = take_cell(bindings);
    if ((readers_of_column_[column] & still_open_[source]) == 0) {
      // The column stays empty.
    } else if (column < offered_.size()) {
      bound += offered_[column].terms == only(source) ? cell_of(rows_->offered, column) : cell;
    } else {
      append_aggregate(bound, aggregates_[column - offered_.size()], source, cell);
    }
    bound += '\n';
  }
  return bound;
}

void Conditions::append_aggregate(std::string& bound, Aggregate& aggregate, TermId source,
                                  std::string_view cell) {
  tests_ += kTestsPerAggregate;
  try {
    bound += aggregate.source == source ? aggregate.running.add(cell, serial_) : cell;
  } catch (const RecordError& error) {
    note_failure(error);
    bound += cell;
  }
}

std::string Conditions::final_bindings(std::string_view bindings) const {
  std::string kept;
  for (const TermSet readers : readers_of_column_) {
    const std::string_view cell = take_cell(bindings);
    if ((readers & final_readers_) != 0) kept.append(cell).push_back('\n');
  }
  return kept;
}

std::optional<std::uint64_t> Conditions::hash_of_event(TermId term) {
  try {
    return hash_of(term, &Comparison::event_side);
  } catch (const RecordError& error) {
    note_failure(error);
    return std::nullopt;
  }
}

std::optional<std::uint64_t> Conditions::hash_of_bindings(TermId term, std::string_view bindings) {
  bindings_ = bindings;
  try {
    return hash_of(term, &Comparison::bound_side);
  } catch (const RecordError&) {
    return std::nullopt;  // No event can meet this condition, and none is to blame for that.
  }
}

std::string Conditions::equated_cells(TermId term, std::string_view bindings) const {
  std::string cells;
  for (const std::size_t column : conditions_[term].equated_columns)
    cells.append(cell_of(bindings, column)).push_back('\n');
  return cells;
}

std::optional<std::uint64_t> Conditions::hash_of(TermId term,
                                                 const sql::Expression Comparison::* side) const {
  std::uint64_t hash = 0;
  for (const Comparison& equality : conditions_[term].equalities) {
    const Value value = (equality.*side).evaluate(Event{});
    if (value.is_null()) return std::nullopt;
    hash = std::rotl(hash, 1) ^ types::equality_hash(value, zone_, (equality.*side).arena());
  }
  return hash;
}

void Conditions::note_failure(const RecordError& error) {
  if (!failure_) failure_ = error.what();
}

}  // namespace ep::pattern
