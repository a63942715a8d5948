#include "operators/detect/pattern/tail_condition.hpp"

#include <algorithm>
#include <utility>

#include "core/base/error.hpp"

namespace ep::pattern {
namespace {

bool has_aggregate(const sql::Node& node) {
  return aggregates::is_call(node) || std::ranges::any_of(node.arguments, has_aggregate);
}

std::function<bool()> joined(std::vector<std::function<bool()>> tests, bool needs_all) {
  return [tests = std::move(tests), needs_all] {
    const auto passes = [](const std::function<bool()>& test) { return test(); };
    return needs_all ? std::ranges::all_of(tests, passes) : std::ranges::any_of(tests, passes);
  };
}

bool always() { return true; }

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
                             const Compiler& compiler) {
  for (aggregates::Call* call : calls) aggregates.push_back({call});
  may_hold_ = compile_test(condition, true, compiler);
}

const TailCondition::Operand& TailCondition::add_operand(const sql::Node& node, const Compiler& compiler) {
  return operands_.emplace_back(Operand{compiler.expression(node)});
}

TailCondition::Estimate TailCondition::compile_number(const sql::Node& node, const Compiler& compiler) {
  if (!has_aggregate(node)) return [&operand = add_operand(node, compiler)] { return operand.number; };
  if (aggregates::is_call(node)) {
    Aggregate& aggregate = aggregates[compiler.number_of_aggregate(node)];
    aggregate.bounds = find_tail_bounds(aggregate.call->name());
    return [&aggregate] { return aggregate.interval; };
  }
  const auto argument = [&](std::size_t i) { return compile_number(node.arguments[i], compiler); };
  if (node.is_call("+")) return [a = argument(0), b = argument(1)] { return a() + b(); };
  if (node.is_call("-")) return [a = argument(0), b = argument(1)] { return a() - b(); };
  if (node.is_call("*")) return [a = argument(0), b = argument(1)] { return a() * b(); };
  if (node.is_call("/")) return [a = argument(0), b = argument(1)] { return a() / b(); };
  if (node.is_call("UNARY -")) return [a = argument(0)] { return -a(); };
  if (node.is_call("ABS")) return [a = argument(0)] { return absolute(a()); };
  return [] { return Interval{}; };
}

TailCondition::Test TailCondition::compile_comparison(std::string_view sign, const sql::Node& left,
                                                      const sql::Node& right, bool wanted,
                                                      const Compiler& compiler) {
  // Two operands need not be compared as numbers.
  if (!has_aggregate(left) && !has_aggregate(right)) return always;
  const auto allows = [&](char outcome) { return (sign.find(outcome) != std::string_view::npos) == wanted; };
  return [a = compile_number(left, compiler), b = compile_number(right, compiler), less = allows('<'),
          equal = allows('='), greater = allows('>')] {
    const Interval x = a();
    const Interval y = b();
    return (less && may_be_less(x, y, false)) || (greater && may_be_less(y, x, false)) ||
           (equal && may_be_less(x, y, true) && may_be_less(y, x, true));
  };
}

// The result tells whether `node` may have the truth that is `wanted`.
TailCondition::Test TailCondition::compile_test(const sql::Node& node, bool wanted,
                                                const Compiler& compiler) {
  if (!has_aggregate(node)) {
    return [&operand = add_operand(node, compiler), wanted] {
      return wanted ? operand.may_be_true : operand.may_be_false;
    };
  }
  const std::vector<sql::Node>& arguments = node.arguments;
  if (node.is_call("NOT")) return compile_test(arguments[0], !wanted, compiler);
  if (node.is_call("AND") || node.is_call("OR")) {
    std::vector<Test> tests;
    tests.reserve(arguments.size());
    for (const sql::Node& argument : arguments) tests.push_back(compile_test(argument, wanted, compiler));
    return joined(std::move(tests), node.is_call("AND") == wanted);
  }
  if (node.is_call("BETWEEN")) {
    return joined({compile_comparison(">=", arguments[0], arguments[1], wanted, compiler),
                   compile_comparison("<=", arguments[0], arguments[2], wanted, compiler)},
                  wanted);
  }
  for (const std::string_view sign : {"<", "<=", "=", "<>", ">=", ">"}) {
    if (node.is_call(sign)) return compile_comparison(sign, arguments[0], arguments[1], wanted, compiler);
  }
  return always;
}

void TailCondition::read_event() {
  for (auto& [expression, number, may_be_true, may_be_false] : operands_) {
    number = {};
    may_be_true = may_be_false = true;
    if (!expression.is_deterministic()) continue;
    try {
      const Value value = expression.evaluate(Event{});
      number = Interval::of(value, expression.arena());
      may_be_true = !value.is_null() && !value.is_false();
      may_be_false = !value.is_null() && !value.is_true();
    } catch (const RecordError&) {
      continue;  // The whole condition is then tested, and reports the failure if it gets that far.
    }
  }
}

}  // namespace ep::pattern
