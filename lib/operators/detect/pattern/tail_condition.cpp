#include "operators/detect/pattern/tail_condition.hpp"

#include <algorithm>

#include "operators/detect/pattern/names.hpp"

namespace ep::pattern {
namespace {

bool has_aggregate(const sql::Node& node) {
  return aggregates::is_call(node) || std::ranges::any_of(node.arguments, has_aggregate);
}

}  // namespace

std::optional<TermId> TailCondition::reader_in(const Pattern& pattern) {
  const std::vector<NodeId>& parts = pattern.nodes[pattern.root].parts;
  const auto is_term = [&](NodeId id) { return pattern.nodes[id].kind == Node::Kind::kTerm; };
  if (parts.size() < 2 || !is_term(parts[0]) || !is_term(parts[1])) return std::nullopt;
  const TermId reader = pattern.nodes[parts[1]].term;
  if (!pattern.terms[pattern.nodes[parts[0]].term].is_greedy() || !pattern.terms[reader].is_single())
    return std::nullopt;
  for (TermId id = 0; id < pattern.terms.size(); ++id) {
    const std::shared_ptr<const sql::Node>& condition = pattern.terms[id].condition;
    if ((condition && has_aggregate(*condition)) != (id == reader)) return std::nullopt;
    if (id > reader && condition && reach_of(pattern, id, *condition).terms != 0) return std::nullopt;
  }
  return reader;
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
