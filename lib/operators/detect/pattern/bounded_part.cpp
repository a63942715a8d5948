#include "operators/detect/pattern/bounded_part.hpp"

#include <algorithm>
#include <vector>

#include "core/base/error.hpp"
#include "sql/value/compare.hpp"

namespace ep::pattern {
namespace {

bool is_earlier_property(const sql::Node& node, const ComparisonFinder& finder) {
  return node.kind == sql::Node::Kind::kProperty &&
         finder.reads(node) == ComparisonFinder::Reads::kEarlierTerms;
}

void collect_variables(const sql::Node& node, const ComparisonFinder& finder,
                       std::vector<const sql::Node*>& found) {
  if (is_earlier_property(node, finder)) found.push_back(&node);
  for (const sql::Node& argument : node.arguments) collect_variables(argument, finder, found);
}

}  // namespace

std::unique_ptr<BoundedPart> BoundedPart::make(const sql::Node& test, const ComparisonFinder& finder) {
  std::vector<const sql::Node*> variables;
  collect_variables(test, finder, variables);
  const auto is_first = [&](const sql::Node* variable) {
    return variable->names == variables.front()->names;
  };
  if (variables.empty() || !std::ranges::all_of(variables, is_first)) return nullptr;
  auto part = std::make_unique<BoundedPart>(test, *variables.front(), finder);
  return part->condition_.is_numeric() && is_open(part->variable_.type().id) ? std::move(part) : nullptr;
}

BoundedPart::BoundedPart(const sql::Node& test, const sql::Node& variable, const ComparisonFinder& finder)
    : variable_(finder.compile(variable)),
      condition_(test,
                 {.is_variable = [&](const sql::Node& node) { return is_earlier_property(node, finder); },
                  .variable = [this](const sql::Node&) { return [this] { return interval_; }; },
                  .expression = finder.compile}),
      bound_name_((condition_.compares_variable() ? "" : "+") + sql::dump(variable)) {}

KeyRange BoundedPart::bound_range() const {
  try {
    Value value = variable_.evaluate(Event{});
    if (!condition_.compares_variable()) value = read_as(value, Type::kNumber, variable_.arena(), {});
    if (!value.is_null() && !is_number(value.type())) return {};
    return {types::order_key(value, types::Rounding::kDown, {}),
            types::order_key(value, types::Rounding::kUp, {})};
  } catch (const RecordError&) {
    return {};  // The whole condition is then tested, and reports the failure.
  }
}

std::optional<bool> BoundedPart::decide(const RangeView& bounds) {
  using enum OrderKey::Kind;
  const auto& [low, high] = bounds;
  if (low.kind == kNull) {  // It is the last kind.
    interval_ = Interval::null();
  } else if (high.kind == kNumber) {  // It is the first.
    interval_ = {low.number, high.number, Interval::Kind::kDecimal};
  } else {
    return std::nullopt;
  }
  const IntervalCondition::Outcomes outcomes = condition_.outcomes();
  if (outcomes.fails || (outcomes.is_true && (outcomes.is_false || outcomes.is_null))) return std::nullopt;
  return outcomes.is_true;
}

}  // namespace ep::pattern
