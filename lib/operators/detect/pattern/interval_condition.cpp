#include "operators/detect/pattern/interval_condition.hpp"

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "core/base/error.hpp"

namespace ep::pattern {
namespace {

using Outcomes = IntervalCondition::Outcomes;

bool has_variable(const sql::Node& node, const IntervalCondition::Compiler& compiler) {
  return compiler.is_variable(node) || std::ranges::any_of(node.arguments, [&](const sql::Node& part) {
           return has_variable(part, compiler);
         });
}

Outcomes negation(Outcomes a) { return {a.is_false, a.is_true, a.is_null, a.fails}; }

Outcomes conjunction(Outcomes a, Outcomes b) {
  return {a.is_true && b.is_true, a.is_false || b.is_false, a.is_null || b.is_null, a.fails || b.fails};
}

Outcomes disjunction(Outcomes a, Outcomes b) {
  Outcomes either = negation(conjunction(negation(a), negation(b)));
  either.is_null = (a.is_null && (b.is_false || b.is_null)) || (b.is_null && a.is_false);
  return either;
}

Outcomes compare_intervals(const Interval& a, std::string_view sign, const Interval& b) {
  const auto is_unknown = [](const Interval& side) { return !side.is_null() && !side.is_bounded(); };
  const bool may_fail = is_unknown(a) || is_unknown(b);
  Outcomes outcomes{false, false, may_fail || a.is_null() || b.is_null(), may_fail};
  const auto allow = [&](char order) {
    (sign.find(order) != std::string_view::npos ? outcomes.is_true : outcomes.is_false) = true;
  };
  if (may_be_less(a, b, false)) allow('<');
  if (may_be_less(b, a, false)) allow('>');
  if (may_be_less(a, b, true) && may_be_less(b, a, true)) allow('=');
  return outcomes;
}

}  // namespace

IntervalCondition::IntervalCondition(const sql::Node& condition, const Compiler& compiler)
    : test_(compile_test(condition, compiler)) {}

const IntervalCondition::Operand& IntervalCondition::add_operand(const sql::Node& node,
                                                                 const Compiler& compiler) {
  return operands_.emplace_back(Operand{compiler.expression(node)});
}

IntervalCondition::Estimate IntervalCondition::compile_number(const sql::Node& node,
                                                              const Compiler& compiler) {
  if (compiler.is_variable(node)) return compiler.variable(node);
  if (!has_variable(node, compiler)) {
    const Operand& operand = add_operand(node, compiler);
    const Type type = operand.expression.type().id;
    is_numeric_ = is_numeric_ && (is_number(type) || is_open(type));
    return [&operand] { return operand.number; };
  }
  const auto argument = [&](std::size_t i) { return compile_number(node.arguments[i], compiler); };
  if (node.is_call("+")) return [a = argument(0), b = argument(1)] { return a() + b(); };
  if (node.is_call("-")) return [a = argument(0), b = argument(1)] { return a() - b(); };
  if (node.is_call("*")) return [a = argument(0), b = argument(1)] { return a() * b(); };
  if (node.is_call("/")) return [a = argument(0), b = argument(1)] { return a() / b(); };
  if (node.is_call("UNARY -")) return [a = argument(0)] { return -a(); };
  if (node.is_call("ABS")) return [a = argument(0)] { return absolute(a()); };
  is_numeric_ = false;
  return [] { return Interval{}; };
}

IntervalCondition::Test IntervalCondition::compile_comparison(std::string_view sign, const sql::Node& left,
                                                              const sql::Node& right,
                                                              const Compiler& compiler) {
  // Two operands need not be compared as numbers.
  if (!has_variable(left, compiler) && !has_variable(right, compiler)) {
    is_numeric_ = false;
    return [] { return Outcomes{}; };
  }
  for (const auto& [side, other] : {std::pair{&left, &right}, std::pair{&right, &left}}) {
    if (!compiler.is_variable(*side) || other->kind == sql::Node::Kind::kLiteral) continue;
    compares_variable_ = true;
    // As in `ip <> a.ip`.
    if (sign == "=" || sign == "<>") is_numeric_ = false;
  }
  return [a = compile_number(left, compiler), sign, b = compile_number(right, compiler)] {
    return compare_intervals(a(), sign, b());
  };
}

IntervalCondition::Test IntervalCondition::compile_test(const sql::Node& node, const Compiler& compiler) {
  if (!has_variable(node, compiler))
    return [&operand = add_operand(node, compiler)] { return operand.truth; };
  const std::vector<sql::Node>& arguments = node.arguments;
  if (node.is_call("NOT")) return [a = compile_test(arguments[0], compiler)] { return negation(a()); };
  if (node.is_call("AND") || node.is_call("OR")) {
    std::vector<Test> tests;
    tests.reserve(arguments.size());
    for (const sql::Node& argument : arguments) tests.push_back(compile_test(argument, compiler));
    return [tests = std::move(tests), join = node.is_call("AND") ? conjunction : disjunction] {
      Outcomes outcomes = tests.front()();
      for (const Test& test : std::span{tests}.subspan(1)) outcomes = join(outcomes, test());
      return outcomes;
    };
  }
  if (node.is_call("BETWEEN")) {
    return [a = compile_comparison(">=", arguments[0], arguments[1], compiler),
            b = compile_comparison("<=", arguments[0], arguments[2], compiler)] {
      return conjunction(a(), b());
    };
  }
  for (const std::string_view sign : {"<", "<=", "=", "<>", ">=", ">"}) {
    if (node.is_call(sign)) return compile_comparison(sign, arguments[0], arguments[1], compiler);
  }
  is_numeric_ = false;
  return [] { return Outcomes{}; };
}

void IntervalCondition::read_event() {
  for (auto& [expression, number, truth] : operands_) {
    number = {};
    truth = {};
    if (!expression.is_deterministic()) continue;
    try {
      const Value value = expression.evaluate(Event{});
      number = Interval::of(value, expression.arena());
      if (value.is_null() || value.type() == Type::kBoolean)
        truth = {value.is_true(), value.is_false(), value.is_null(), false};
    } catch (const RecordError&) {
      continue;  // The whole condition is then tested, and reports the failure if it gets that far.
    }
  }
}

}  // namespace ep::pattern
