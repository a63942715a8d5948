// Compiles the conditions of a pattern, and finds the comparisons in them that can be indexed.
#include <algorithm>
#include <array>
#include <bit>
#include <map>

#include "operators/detect/pattern/analysis.hpp"
#include "operators/detect/pattern/conditions.hpp"
#include "operators/detect/pattern/names.hpp"

namespace ep::pattern {
namespace {

// An aggregate over `N times a` has a value for every choice of N events.
constexpr std::uint32_t kMaxAggregatedChoice = 3;

// These have no more values than there are events.
constexpr std::array<std::string_view, 4> kPickingAggregates{"FIRST", "LAST", "MIN", "MAX"};

void collect_conjuncts(const sql::Node& node, std::vector<const sql::Node*>& conjuncts) {
  if (!node.is_call("AND")) return conjuncts.push_back(&node);
  for (const sql::Node& argument : node.arguments) collect_conjuncts(argument, conjuncts);
}

}  // namespace

// Compiles one term's condition, so that its names read the right event.
class Conditions::Compiler final : public sql::Bindings {
 public:
  Compiler(Conditions& conditions, const Pattern& pattern, TermId reader, types::SharedExpressions& shared)
      : conditions_(conditions),
        pattern_(pattern),
        reader_(reader),
        shared_(shared),
        plain_(shared.language(), shared.projection()),
        bound_(shared.language(), shared.projection(), this) {}

  // Returns the terms that the condition reads.
  TermSet compile() {
    const Term& term = pattern_.terms[reader_];
    const Reach reach = reach_of(pattern_, reader_, *term.condition);
    const auto predicate = [&] { return bound_.predicate(kLabel, pattern_.text, *term.condition); };
    if (!reach.previous && reach.terms == 0) {
      conditions_.immediate_ |= only(reader_);
      const std::string prefix = reads_own_alias(*term.condition) ? "as " + term.alias + ' ' : "";
      condition().immediate = &shared_.find_or_add(prefix + sql::dump(*term.condition), predicate);
      return 0;
    }
    conditions_.deferred_ |= only(reader_);
    if (reach.terms != 0) conditions_.readers_ |= only(reader_);
    condition().deferred = predicate();
    constexpr std::size_t kPropertiesPerTest = 4;
    condition().weight += count_properties(*term.condition) / kPropertiesPerTest;
    if (const TermSet negated = reach.terms & pattern_.negated_terms()) {
      conditions_.private_readers_ |= only(reader_);
      conditions_.private_sources_ |= negated;
    } else if (TailCondition::reader_in(pattern_) == reader_) {
      make_tail(*term.condition);
    } else {
      find_comparisons(*term.condition);
    }
    return reach.terms;
  }

  std::optional<sql::Binding> bind_property(const sql::Node& property) override {
    const std::optional<TermId> owner = resolve_in_condition(pattern_, reader_, property);
    if (aggregated_) return bind_own(property, 1, *aggregated_);
    if (owner && *owner != reader_) return bind_earlier(property, *owner);
    const std::size_t skipped = owner ? 1 : 0;
    if (depth_ > 0) return bind_previous(property, skipped);
    if (contains(conditions_.deferred_, reader_)) return bind_own(property, skipped, reader_);
    if (!owner) return std::nullopt;
    const sql::Node rest = without_first_names(property, 1);
    auto inner = std::make_shared<sql::Expression>(plain_.expression(kLabel, pattern_.text, rest));
    return sql::Binding{[inner](const Event& event, Arena&) { return inner->evaluate_verbatim(event); },
                        inner->type(), property.names.size()};
  }

  std::optional<sql::Binding> bind_call(const sql::Node& call) override {
    aggregates::refuse_misspelt_call(call, *shared_.language().functions);
    if (aggregates::is_call(call)) return bind_aggregate(call);
    if (!call.is_call("PREV")) return std::nullopt;
    if (call.arguments.size() != 1) {
      throw Diagnostic{call.span, "PREV takes one argument", "write PREV(temp)"};
    }
    const std::size_t depth = ++depth_;
    conditions_.previous_depth_ = std::max(conditions_.previous_depth_, depth);
    auto inner = std::make_shared<sql::Expression>(expression(call.arguments[0]));
    --depth_;
    const auto read = [&state = conditions_, inner, depth](const Event& event, Arena&) {
      return row_before(state, depth).empty() ? Value{} : inner->evaluate_verbatim(event);
    };
    return sql::Binding{read, inner->type()};
  }

 private:
  Condition& condition() { return conditions_.conditions_[reader_]; }
  sql::Expression expression(const sql::Node& node) { return bound_.expression(kLabel, pattern_.text, node); }

  static std::size_t count_properties(const sql::Node& node) {
    std::size_t count = node.kind == sql::Node::Kind::kProperty ? 1 : 0;
    for (const sql::Node& part : node.arguments) count += count_properties(part);
    return count;
  }

  bool reads_own_alias(const sql::Node& node) const {
    return (node.kind == sql::Node::Kind::kProperty && resolve_in_condition(pattern_, reader_, node)) ||
           std::ranges::any_of(node.arguments, [&](const sql::Node& part) { return reads_own_alias(part); });
  }

  static std::string_view row_before(const Conditions& state, std::size_t depth) {
    return skip_columns(state.rows_->previous, (depth - 1) * (state.previous_.size() + 1));
  }

  template <typename Row>
  sql::Binding binding(const sql::Node& property, RowLayout::Reader reader, Row row) {
    return {[&state = conditions_, reader, row](const Event&, Arena&) { return reader(row(state)); },
            reader.type, property.names.size()};
  }

  sql::Binding bind_own(const sql::Node& property, std::size_t skipped, TermId term) {
    return binding(property, conditions_.own_.add(plain_, pattern_.text, property, skipped, only(term)),
                   [](const Conditions& state) { return std::string_view{state.rows_->own}; });
  }

  sql::Binding bind_previous(const sql::Node& property, std::size_t skipped) {
    return binding(property, conditions_.previous_.add(plain_, pattern_.text, property, skipped, kEveryEvent),
                   [depth = depth_](const Conditions& state) { return row_before(state, depth); });
  }

  sql::Binding bind_earlier(const sql::Node& property, TermId source) {
    const RowLayout::Reader reader =
        conditions_.offered_.add(plain_, pattern_.text, property, 1, only(source));
    conditions_.readers_of_column_.resize(conditions_.offered_.size());
    conditions_.readers_of_column_[reader.column] |= only(reader_);
    columns_read_.insert(reader.column);
    return binding(property, reader, [](const Conditions& state) { return state.bindings_; });
  }

  TermId aggregated_term(const sql::Node& call) {
    const Reach reach = reach_of(pattern_, reader_, call);
    if (!reach.only_terms() || !std::has_single_bit(reach.terms)) {
      throw Diagnostic{call.span,
                       "an aggregate in a condition runs over one earlier occurrence, and reads nothing else",
                       "as in `>=3 times buy followed by pay[amount > AVG(buy.amount)]`"};
    }
    const Term& term = pattern_.terms[first_of(reach.terms)];
    const bool picks_one = std::ranges::count(kPickingAggregates, call.function) > 0 || counts_events(call);
    const bool has_choices = term.has_gaps && !term.is_greedy() && !picks_one;
    conditions_.aggregates_choices_ = conditions_.aggregates_choices_ || has_choices;
    if (has_choices && term.least > kMaxAggregatedChoice) {
      const std::string count = std::to_string(term.least);
      throw Diagnostic{
          call.span,
          "this would take too long to match: every choice of " + count + " events gives another value",
          "write `>=" + count + " times`, which takes all of them"};
    }
    return first_of(reach.terms);
  }

  // A call is compiled again as a side of a comparison, and then keeps its place in the bindings.
  sql::Binding bind_aggregate(const sql::Node& call) {
    std::vector<Aggregate>& all = conditions_.aggregates_;
    const TermId source = aggregated_term(call);
    const auto [entry, is_new] = aggregate_numbers_.emplace(sql::dump(call), all.size());
    if (is_new) {
      aggregated_ = source;
      sql::Node compiled = call;
      if (counts_events(call)) compiled.arguments.clear();
      all.push_back(
          {source, reader_, RunningAggregate{{compiled, bound_, kLabel, pattern_.text, conditions_.zone_}}});
      aggregated_.reset();
      conditions_.aggregated_ |= only(source);
    }
    const auto read = [&state = conditions_, number = entry->second](const Event&, Arena& arena) {
      if (state.tail_) return state.tail_->aggregates[number].value;
      return state.aggregates_[number].running.result(
          cell_of(state.bindings_, state.offered_.size() + number), arena);
    };
    return {read, all[entry->second].running.call().type()};
  }

  // The condition has been compiled, so all its aggregates are known.
  void make_tail(const sql::Node& tree) {
    std::vector<aggregates::Call*> calls;
    calls.reserve(conditions_.aggregates_.size());
    for (Aggregate& aggregate : conditions_.aggregates_) calls.push_back(&aggregate.running.call());
    const TailCondition::Compiler compiler{
        [&](const sql::Node& node) { return expression(node); },
        [&](const sql::Node& call) { return aggregate_numbers_.at(sql::dump(call)); }};
    TailCondition& tail = conditions_.tail_.emplace(tree, calls, compiler);
    tail.source = first_of(conditions_.aggregated_);
    tail.reader = reader_;
    tail.ends_pattern = reader_ + 1 == pattern_.terms.size();
    conditions_.aggregated_ = 0;
  }

  ComparisonFinder finder() {
    const auto reads = [this](const sql::Node& node) {
      using enum ComparisonFinder::Reads;
      const Reach reach = reach_of(pattern_, reader_, node);
      return reach.only_event() ? kEvent : reach.only_terms() ? kEarlierTerms : kBothOrNeither;
    };
    const auto compile = [this](const sql::Node& node) { return expression(node); };
    return {reads, compile, conditions_.zone_};
  }

  // Returns whether it could.
  bool add_own_part(const sql::Node& conjunct) {
    if (!reach_of(pattern_, reader_, conjunct).only_event()) return false;
    sql::Expression part = bound_.predicate(kLabel, pattern_.text, conjunct);
    if (!part.is_deterministic()) return false;
    condition().own_parts.push_back(std::move(part));
    return true;
  }

  bool add_bounded_part(const sql::Node& conjunct) {
    std::unique_ptr<BoundedPart> part = BoundedPart::make(conjunct, finder());
    if (!part) return false;
    condition().bounded_parts.push_back(std::move(part));
    condition().ordered_columns.insert(columns_read_.begin(), columns_read_.end());
    return true;
  }

  void find_comparisons(const sql::Node& tree) {
    std::vector<const sql::Node*> conjuncts;
    collect_conjuncts(tree, conjuncts);
    for (const sql::Node* conjunct : conjuncts) {
      if (add_own_part(*conjunct)) continue;
      columns_read_.clear();
      ComparisonFinder::Implied implied = finder().implied_by(*conjunct);
      if (!implied.are_all && !add_bounded_part(*conjunct)) conditions_.demand_more_ |= only(reader_);
      for (Comparison& found : implied.comparisons) {
        const bool is_equality = found.wants == Comparison::Wants::kEqual;
        (is_equality ? conditions_.equalities_ : conditions_.inequalities_) |= only(reader_);
        (is_equality ? condition().equalities : condition().inequalities).push_back(std::move(found));
        (is_equality ? condition().equated_columns : condition().ordered_columns).merge(columns_read_);
      }
    }
    // So that terms with the same equalities hash them alike.
    std::ranges::sort(condition().equalities, {}, &Comparison::bound_text);

    const std::optional<TermId> before = plain_predecessor(pattern_, reader_);
    if (!before || !pattern_.terms[*before].is_single()) return;
    const auto reads = [&](const sql::Node* node) { return reach_of(pattern_, reader_, *node).terms; };
    std::erase_if(conjuncts, [&](const sql::Node* node) { return !contains(reads(node), *before); });
    if (conjuncts.size() != 1 || reads(conjuncts[0]) != only(*before)) return;
    std::vector<Comparison> found = finder().implied_by(*conjuncts[0]).comparisons;
    if (conjuncts[0]->is_call("BETWEEN") || found.size() != 1 || found[0].shift) return;
    if (found[0].wants != Comparison::Wants::kEqual)
      conditions_.conditions_[*before].next_inequality = std::move(found[0]);
  }

  Conditions& conditions_;
  const Pattern& pattern_;
  TermId reader_;
  types::SharedExpressions& shared_;
  sql::Compiler plain_;
  sql::Compiler bound_;
  std::size_t depth_ = 0;             // How many PREV enclose the node that is being compiled.
  std::optional<TermId> aggregated_;  // Inside an aggregate: the term that it runs over.
  std::map<std::string, std::size_t> aggregate_numbers_;
  std::set<std::size_t> columns_read_;  // By the comparison that is being compiled.
};

Conditions::Conditions(const Pattern& pattern, types::SharedExpressions& expressions)
    : zone_(expressions.language().zone), conditions_(pattern.terms.size()) {
  TermSet read = 0;
  for (TermId id = 0; id < pattern.terms.size(); ++id) {
    const Place& place = pattern.terms[id].place;
    const TermSet passed = pattern.terms_where([&](const Term& other) {
      return other.place.negated && !place.negated && other.place.stage <= place.stage;
    });
    still_open_.push_back(~(place.earlier | passed | (pattern.terms[id].most == 1 ? only(id) : 0)));
    if (place.stage == pattern.nodes[pattern.root].parts.size()) final_readers_ |= only(id);
    if (!pattern.terms[id].condition) continue;

    const TermSet sources =
        diagnosing(kLabel, pattern.text, [&] { return Compiler{*this, pattern, id, expressions}.compile(); });
    // An inequality tells all that matters about a source only if no second term reads that source.
    for_each_term(sources & read, [&](TermId source) { conditions_[source].next_inequality.reset(); });
    read |= sources;
    conditions_[id].sources = sources;
  }
  if (tail_) return;
  for (const Aggregate& aggregate : aggregates_) readers_of_column_.push_back(only(aggregate.reader));
  choose_indexes(pattern);
}

}  // namespace ep::pattern
