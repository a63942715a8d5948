#include "operators/join/condition.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "core/base/hash.hpp"
#include "core/base/text.hpp"
#include "core/json/path.hpp"
#include "operators/types/index_keys.hpp"
#include "sql/compiler/parser.hpp"
#include "sql/value/key.hpp"
#include "sql/value/stored_value.hpp"

namespace ep::join {
namespace {

constexpr std::string_view kWhere = "--where";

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
    if (node.is_call("BETWEEN")) {
      add_comparison(">=", operands[0], operands[1]);
      add_comparison("<=", operands[0], operands[2]);
    } else if (operands.size() == 2) {
      add_comparison(node.function, operands[0], operands[1]);
    }
  }
}

// Does nothing unless this compares a value of one side with a value of the other.
void Condition::add_comparison(std::string_view symbol, const sql::Node& first, const sql::Node& second) {
  struct Operator {
    std::string_view symbol;
    std::array<Relation, 2> relations;  // By the side that is written first.
  };
  using enum Relation;
  static constexpr std::array<Operator, 6> kOperators{{{"=", {kEqual, kEqual}},
                                                       {"<>", {kUnequal, kUnequal}},
                                                       {"<", {kLess, kGreater}},
                                                       {"<=", {kAtMost, kAtLeast}},
                                                       {">", {kGreater, kLess}},
                                                       {">=", {kAtLeast, kAtMost}}}};
  const auto* const found = std::ranges::find(kOperators, symbol, &Operator::symbol);
  const std::optional<Side> first_side = only_side(first);
  if (found == kOperators.end() || !first_side || only_side(second) != other(*first_side)) return;

  const Relation relation = found->relations[*first_side];
  std::array operands{for_one_event(first), for_one_event(second)};
  if (first_side == kRight) std::swap(operands[0], operands[1]);
  for (const sql::Expression& operand : operands) {
    if (!operand.is_deterministic() || !types::is_indexable(operand.type().id)) return;
  }
  if (relation == kEqual) {
    for (const Side side : kSides) sides_[side].equated.push_back(std::move(operands[side]));
  } else if (comparisons_.size() < kTrackedComparisons) {
    comparisons_.push_back({relation, std::move(operands)});
  }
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

Bounds Condition::examine(Side side, const Event& event, Buffer& key) {
  const SideParts& parts = sides_[side];
  for (const sql::Expression& filter : parts.filters) {
    if (!filter.holds(event)) return Bounds::none();
  }
  Bounds bounds;
  for (std::size_t i = 0; i < comparisons_.size(); ++i) {
    const sql::Expression& operand = comparisons_[i].operands[side];
    const Value value = operand.evaluate(event);
    if (value.is_null()) return Bounds::none();
    bounds.values[i] = interval_of(value, comparisons_[i].relation, operand.arena());
  }
  for (const sql::Expression& operand : parts.equated) {
    const Value value = operand.evaluate(event);
    if (value.is_null()) return Bounds::none();
    const auto hash = std::bit_cast<std::array<char, 8>>(types::equality_hash(value, zone_, operand.arena()));
    append_key(key, Value::bytes({hash.data(), hash.size()}), operand.arena());
  }
  return bounds;
}

Interval Condition::interval_of(Value value, Relation relation, Arena& arena) {
  // For `<>` it is enough to recognise the same value again.
  if (relation == Relation::kUnequal) {
    scratch_.clear();
    append_key(scratch_, value, arena, KeyForm::kTyped);
    const auto hash = static_cast<double>(hash_bytes(scratch_.view()));
    return {hash, hash};
  }
  if (value.type() == Type::kString) return {};
  const types::OrderKey low = types::order_key(value, types::Rounding::kDown, zone_);
  if (low.kind == types::OrderKey::Kind::kUnordered) return {};
  return {low.number, types::order_key(value, types::Rounding::kUp, zone_).number};
}

}  // namespace ep::join
