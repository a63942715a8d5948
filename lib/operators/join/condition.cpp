#include "operators/join/condition.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "core/base/text.hpp"
#include "core/json/path.hpp"
#include "operators/types/index_keys.hpp"
#include "sql/compiler/parser.hpp"
#include "sql/value/key.hpp"
#include "sql/value/stored_value.hpp"

namespace ep::join {
namespace {

constexpr std::string_view kWhere = "--where";
// Each has an index of its own.
constexpr std::size_t kMostAlternatives = 16;

// Turns `l.price` into `price`, so that the tree can be evaluated on one event.
sql::Node without_side(sql::Node node, const std::string& side) {
  if (node.kind == sql::Node::Kind::kProperty && node.names.size() > 1 && node.names.front() == side) {
    node.names.erase(node.names.begin());
  }
  for (sql::Node& argument : node.arguments) argument = without_side(std::move(argument), side);
  return node;
}

}  // namespace

Condition::Condition(const Options& options, const sql::Language& language, json::Projection& projection)
    : options_(options),
      text_(options.where.value_or("")),
      zone_(language.zone),
      event_compiler_(language, projection),
      pair_compiler_(language, projection, this) {
  if (options.where) diagnosing(kWhere, text_, [&] { add_conjunct(sql::parse(text_)); });
  for (Alternative& alternative : alternatives_) {
    std::ranges::stable_sort(alternative.comparisons, {}, [&](std::size_t index) {
      const Relation relation = comparisons_[index].relation;
      return std::pair{relation == Relation::kUnequal, relation != Relation::kEqual};
    });
    alternative.comparisons.resize(std::min(alternative.comparisons.size(), kTrackedComparisons));
  }
}

sql::Expression Condition::compile_for_right(std::string_view label, std::string_view text) const {
  sql::Node tree = diagnosing(label, text, [&] { return sql::parse(text); });
  return event_compiler_.predicate(label, text, without_side(std::move(tree), options_.names[kRight]));
}

void Condition::add_conjunct(const sql::Node& node) {
  const std::vector<sql::Node>& operands = node.arguments;
  if (node.is_call("AND")) {
    for (const sql::Node& operand : operands) add_conjunct(operand);
  } else if (const std::optional<Side> side = only_side(node)) {
    sides_[*side].filters.push_back(
        event_compiler_.predicate(kWhere, text_, without_side(node, options_.names[*side])));
  } else {
    pair_tests_.push_back(pair_compiler_.predicate(kWhere, text_, node));
    // With --latest there is only one candidate.
    if (options_.latest) return;
    std::optional<Comparison> equality;
    if (node.is_call("=")) equality = as_comparison("=", operands[0], operands[1]);
    if (equality) {
      for (const Side each : kSides) sides_[each].equated.push_back(std::move(equality->operands[each]));
    } else {
      alternatives_ = both(alternatives_, alternatives_of(node));
    }
  }
}

// Nothing unless this compares a value of one side with a value of the other.
std::optional<Comparison> Condition::as_comparison(std::string_view symbol, const sql::Node& first,
                                                   const sql::Node& second) const {
  const std::optional<Side> first_side = only_side(first);
  if (!first_side || only_side(second) != other(*first_side)) return std::nullopt;
  const std::optional<Relation> relation = relation_of(symbol, *first_side);
  if (!relation) return std::nullopt;
  std::array operands{for_one_event(first), for_one_event(second)};
  if (first_side == kRight) std::swap(operands[0], operands[1]);
  for (const sql::Expression& operand : operands) {
    if (!operand.is_deterministic() || !types::is_indexable(operand.type().id)) return std::nullopt;
  }
  return Comparison{*relation, std::move(operands)};
}

// One of the results is true whenever `node` is. A single empty one says nothing.
Condition::Alternatives Condition::alternatives_of(const sql::Node& node) {
  const std::vector<sql::Node>& operands = node.arguments;
  Alternatives found{1};
  if (const std::optional<Side> side = only_side(node)) {
    sql::Expression test =
        event_compiler_.predicate(kWhere, text_, without_side(node, options_.names[*side]));
    if (!test.is_deterministic()) return found;
    found.front().guards.push_back(guards_.size());
    guards_.push_back({*side, std::move(test)});
  } else if (node.is_call("AND")) {
    for (const sql::Node& operand : operands) found = both(found, alternatives_of(operand));
  } else if (const bool is_in = node.is_call("IN"); is_in || node.is_call("OR")) {
    found.clear();
    for (const sql::Node& operand : std::span{operands}.subspan(is_in ? 1 : 0)) {
      const Alternatives more = is_in ? alternatives_of("=", operands[0], operand) : alternatives_of(operand);
      found.insert(found.end(), more.begin(), more.end());
    }
    const auto says_nothing = [](const Alternative& one) {
      return one.comparisons.empty() && one.guards.empty();
    };
    if (std::ranges::any_of(found, says_nothing)) found = Alternatives{1};
  } else if (node.is_call("BETWEEN")) {
    found = both(alternatives_of(">=", operands[0], operands[1]),
                 alternatives_of("<=", operands[0], operands[2]));
  } else if (operands.size() == 2 && operands[1].kind == sql::Node::Kind::kLiteral) {
    found = alternatives_of_difference(node);
  } else if (operands.size() == 2) {
    found = alternatives_of(node.function, operands[0], operands[1]);
  }
  return found;
}

Condition::Alternatives Condition::alternatives_of(std::string_view symbol, const sql::Node& first,
                                                   const sql::Node& second) {
  std::optional<Comparison> comparison = as_comparison(symbol, first, second);
  return comparison ? only(std::move(*comparison)) : Alternatives{1};
}

// For `l.v - r.v > 5` and `ABS(l.v - r.v) <= 5`.
Condition::Alternatives Condition::alternatives_of_difference(const sql::Node& node) {
  const bool is_absolute = node.arguments[0].is_call("ABS");
  const sql::Node& difference = is_absolute ? node.arguments[0].arguments.front() : node.arguments[0];
  const bool is_below = node.is_call("<") || node.is_call("<=");
  Arena arena;
  const Value limit = node.arguments[1].literal.view(arena);
  if (!difference.is_call("-") || difference.arguments.size() != 2 || !is_number(limit.type()) ||
      !(is_below || node.is_call(">") || node.is_call(">="))) {
    return Alternatives{1};
  }
  const auto bound = [&](const sql::Node& minuend, const sql::Node& subtrahend) {
    std::optional<Comparison> comparison = as_comparison(is_below ? "<=" : ">=", minuend, subtrahend);
    if (!comparison) return Alternatives{1};
    comparison->shift = only_side(minuend) == kLeft ? limit.as_double() : -limit.as_double();
    return only(std::move(*comparison));
  };
  Alternatives found = bound(difference.arguments[0], difference.arguments[1]);
  if (!is_absolute) return found;
  const Alternatives mirrored = bound(difference.arguments[1], difference.arguments[0]);
  if (is_below) return both(found, mirrored);
  found.push_back(mirrored.front());
  return found;
}

Condition::Alternatives Condition::only(Comparison comparison) {
  comparisons_.push_back(std::move(comparison));
  return {Alternative{.comparisons = {comparisons_.size() - 1}}};
}

// Leaves out `second` if there would be too many.
Condition::Alternatives Condition::both(const Alternatives& first, const Alternatives& second) {
  if (first.size() * second.size() > kMostAlternatives) return first;
  Alternatives combined;
  for (const Alternative& one : first) {
    for (const auto& [comparisons, guards] : second) {
      Alternative& added = combined.emplace_back(one);
      added.comparisons.insert(added.comparisons.end(), comparisons.begin(), comparisons.end());
      added.guards.insert(added.guards.end(), guards.begin(), guards.end());
    }
  }
  return combined;
}

Side Condition::side_of(const sql::Node& property) const {
  const auto& [left, right] = options_.names;
  const std::string& first = property.names.front();
  const auto spelled = [](const std::string& side, const std::string& name) {
    return json::to_string({{.name = side}, {.name = name}});
  };
  if (first != left && first != right) {
    const auto meant = property.names.size() > 1 ? nearest(first, options_.names) : std::nullopt;
    throw Diagnostic{property.span, "a property must start with the name of its side",
                     meant ? fmt::format("did you mean {}?", spelled(*meant, property.names[1]))
                           : fmt::format("write {} or {}", spelled(left, first), spelled(right, first))};
  }
  if (property.names.size() == 1) {
    throw Diagnostic{property.span, "this is a whole event",
                     "name a property, such as " + spelled(first, "id")};
  }
  return first == left ? kLeft : kRight;
}

std::array<bool, 2> Condition::sides_read(const sql::Node& node) const {
  std::array<bool, 2> read{};
  if (node.kind == sql::Node::Kind::kProperty) read[side_of(node)] = true;
  for (const sql::Node& argument : node.arguments) {
    const auto [left, right] = sides_read(argument);
    read = {read[kLeft] || left, read[kRight] || right};
  }
  return read;
}

std::optional<Side> Condition::only_side(const sql::Node& node) const {
  const auto [left, right] = sides_read(node);
  return left == right ? std::nullopt : std::optional{left ? kLeft : kRight};
}

sql::Expression Condition::for_one_event(const sql::Node& node) const {
  return event_compiler_.expression(kWhere, text_, without_side(node, options_.names[*only_side(node)]));
}

// A column is raw JSON, or else a saved value, which keeps the type of `_ep.time`.
std::optional<sql::Binding> Condition::bind_property(const sql::Node& property) {
  SideParts& parts = sides_[side_of(property)];
  const std::size_t index = parts.columns.size();
  const sql::Expression& column = parts.columns.emplace_back(for_one_event(property));
  parts.values.emplace_back();
  sql::Binding binding{.type = column.type(), .names_used = property.names.size()};
  if (column.slot()) {
    binding.read = [&parts, index](const Event&, Arena&) { return Value::json(parts.values[index]); };
  } else {
    binding.read = [&parts, index](const Event&, Arena& arena) {
      StateReader in{parts.values[index]};
      StoredValue stored;
      stored.restore(in);
      return copy_into(arena, stored.view(arena));
    };
  }
  return binding;
}

void Condition::write_columns(Side side, const Event& event, StateWriter& out) const {
  for (const sql::Expression& column : sides_[side].columns) {
    if (const std::optional<json::Slot> slot = column.slot()) {
      out.text((*event.fields)[*slot]);
    } else {
      StateWriter saved;
      StoredValue{column.evaluate_verbatim(event)}.save(saved);
      out.text(saved.bytes());
    }
  }
}

void Condition::set_columns(Side side, StateReader columns) {
  for (std::string_view& value : sides_[side].values) value = columns.text();
}

bool Condition::holds() const {
  const Event unused;
  return std::ranges::all_of(pair_tests_, [&](const sql::Expression& test) { return test.holds(unused); });
}

std::string_view Condition::examine(Side side, const Event& event, Buffer& key, std::string& failure) {
  const SideParts& parts = sides_[side];
  try {
    for (const sql::Expression& filter : parts.filters) {
      if (!filter.holds(event)) return {};
    }
  } catch (const RecordError& error) {
    failure = error.what();
  }
  summary_.buffer().clear();
  bool may_match = false;
  for (const Alternative& alternative : alternatives_) {
    const bool may_meet = write_bounds(alternative, side, event, failure);
    summary_.text(may_meet ? bounds_.bytes() : "");
    may_match = may_match || may_meet;
  }
  if (!may_match) return {};
  for (const sql::Expression& operand : parts.equated) {
    const Value value = operand.evaluate(event);
    if (value.is_null()) return {};
    const auto hash = std::bit_cast<std::array<char, 8>>(types::equality_hash(value, zone_, operand.arena()));
    append_key(key, Value::bytes({hash.data(), hash.size()}), operand.arena());
  }
  return summary_.bytes();
}

// Returns whether the event may meet the alternative.
bool Condition::write_bounds(const Alternative& alternative, Side side, const Event& event,
                             std::string& failure) {
  bounds_.buffer().clear();
  bounds_.flag(true);
  try {
    const auto passes = [&](std::size_t i) {
      return guards_[i].side != side || guards_[i].test.holds(event);
    };
    const auto has_value = [&](std::size_t i) {
      return comparisons_[i].write_interval(side, event, zone_, bounds_);
    };
    return std::ranges::all_of(alternative.guards, passes) &&
           std::ranges::all_of(alternative.comparisons, has_value);
  } catch (const RecordError& error) {
    // Within an OR, the failure counts only for the pairs that need this alternative. The rest stays unknown.
    if (alternatives_.size() == 1) failure = error.what();
    return true;
  }
}

}  // namespace ep::join
