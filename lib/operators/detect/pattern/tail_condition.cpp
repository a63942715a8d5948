#include "operators/detect/pattern/tail_condition.hpp"

#include <algorithm>

namespace ep::pattern {
namespace {

bool has_aggregate(const sql::Node& node) {
  return aggregates::is_call(node) || std::ranges::any_of(node.arguments, has_aggregate);
}

}  // namespace

std::optional<TermId> TailCondition::reader_in(const Pattern& pattern) {
  const std::vector<NodeId>& parts = pattern.nodes[pattern.root].parts;
  const auto is_term = [&](NodeId id) { return pattern.nodes[id].kind == Node::Kind::kTerm; };
  if (parts.size() != 2 || pattern.ends_in_absence() || !std::ranges::all_of(parts, is_term))
    return std::nullopt;
  const TermId last = pattern.nodes[parts[1]].term;
  const bool fits =
      pattern.terms[pattern.nodes[parts[0]].term].is_greedy() && pattern.terms[last].is_single();
  const TermSet aggregating =
      pattern.terms_where([](const Term& term) { return term.condition && has_aggregate(*term.condition); });
  return fits && aggregating == only(last) ? std::optional{last} : std::nullopt;
}

TailCondition::TailCondition(const sql::Node& condition, const std::vector<aggregates::Call*>& calls,
                             const Compiler& compiler)
    : aggregates(calls.begin(), calls.end()),
      condition_(
          condition,
          {.is_variable = aggregates::is_call,
           .variable = [&](const sql::Node& call) { return bound(compiler.number_of_aggregate(call)); },
           .expression = compiler.expression}) {}

IntervalCondition::Estimate TailCondition::bound(std::size_t number) {
  Aggregate& aggregate = aggregates[number];
  aggregate.bounds = find_tail_bounds(aggregate.call->name());
  return [&aggregate] { return aggregate.interval; };
}

}  // namespace ep::pattern
