#include "operators/detect/pattern/names.hpp"

#include <fmt/format.h>

#include "core/base/text.hpp"
#include "core/json/path.hpp"
#include "sql/compiler/syntax.hpp"

namespace ep::pattern {
namespace {

std::string spell(const std::string& name) { return printable(json::to_string({{.name = name}})); }

// An alias wins over a type, and a term that has an alias does not answer to its type.
TermSet terms_called(const Pattern& pattern, const std::string& name) {
  TermSet by_type = 0;
  for (TermId id = 0; id < pattern.terms.size(); ++id) {
    const Term& term = pattern.terms[id];
    if (!term.alias.empty() && term.alias == name) return only(id);
    if (term.alias.empty() && term.type == name) by_type |= only(id);
  }
  return by_type;
}

TermId the_only(TermSet terms, const sql::Node& property) {
  if (std::has_single_bit(terms)) return first_of(terms);
  const std::string name = spell(property.names.front());
  throw Diagnostic{
      property.span,
      fmt::format("{} is ambiguous: it could be any of {} occurrences", name, std::popcount(terms)),
      fmt::format("give one an alias, as in `{} as x`, and use that", name)};
}

Diagnostic has_no_events(const sql::Node& property) {
  return {property.span, spell(property.names.front()) + " is negated, so a match has no such event", ""};
}

std::string hint_for_selection(const Pattern& pattern, const sql::Node& property) {
  const std::string& name = property.names.front();
  std::vector<std::string> names;
  for (const Term& term : pattern.terms) {
    if (term.place.negated) continue;
    if (term.type == name) return "it goes by its alias, " + spell(term.alias);
    names.push_back(term.alias.empty() ? term.type : term.alias);
  }
  if (const auto meant = nearest(name, names)) return "did you mean " + spell(*meant) + '?';
  return fmt::format("say whose property it is: {}.{}{}", spell(names.front()), spell(property.names.back()),
                     property.names.size() == 1 ? "; a text stands in single quotes" : "");
}

}  // namespace

std::optional<TermId> resolve_in_condition(const Pattern& pattern, TermId reader, const sql::Node& property) {
  const TermSet called = terms_called(pattern, property.names.front());
  if (const TermSet earlier = called & pattern.terms[reader].place.earlier) {
    return the_only(earlier, property);
  }
  if (called == 0 || property.names.size() == 1) return std::nullopt;

  const TermId first = first_of(called);
  const Term& term = pattern.terms[first];
  // A type that comes only from here on hides nothing: an order may well have a property `shipment`.
  if (first >= reader && term.alias.empty()) return std::nullopt;
  if (first == reader) return reader;
  if (first < reader && term.place.negated && !pattern.terms[reader].place.negated) {
    throw has_no_events(property);
  }
  throw Diagnostic{property.span, spell(property.names.front()) + " is not an earlier occurrence",
                   "a condition can read only what must come before it, by `followed by` or `then`"};
}

TermId resolve_in_selection(const Pattern& pattern, const sql::Node& property) {
  const TermSet called = terms_called(pattern, property.names.front());
  if (const TermSet matched = called & ~pattern.negated_terms()) return the_only(matched, property);
  if (called != 0) throw has_no_events(property);
  throw Diagnostic{property.span, "the pattern has no occurrence called " + spell(property.names.front()),
                   hint_for_selection(pattern, property)};
}

Reach reach_of(const Pattern& pattern, TermId reader, const sql::Node& node, Reach reach) {
  if (node.is_call("PREV")) reach.previous = true;
  if (node.kind == sql::Node::Kind::kProperty) {
    const TermId owner = resolve_in_condition(pattern, reader, node).value_or(reader);
    if (owner == reader) reach.event = true;
    if (owner != reader) reach.terms |= only(owner);
  }
  for (const sql::Node& argument : node.arguments) reach = reach_of(pattern, reader, argument, reach);
  return reach;
}

bool counts_events(const sql::Node& call) {
  return call.is_call("COUNT") && call.arguments.size() == 1 &&
         call.arguments[0].kind == sql::Node::Kind::kProperty && call.arguments[0].names.size() == 1;
}

sql::Node without_first_names(sql::Node property, std::size_t count) {
  property.names.erase(property.names.begin(), property.names.begin() + static_cast<std::ptrdiff_t>(count));
  return property;
}

}  // namespace ep::pattern
