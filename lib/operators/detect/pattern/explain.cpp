#include "operators/detect/pattern/explain.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/text.hpp"
#include "operators/detect/pattern/lexer.hpp"
#include "sql/compiler/syntax.hpp"

namespace ep::pattern {
namespace {

const char* link_before(const Node& node, std::size_t part) {
  if (part == 0) return "";
  if (node.kind == Node::Kind::kChain) return node.gaps[part].is_empty ? " then " : " followed by ";
  return node.kind == Node::Kind::kOr ? " or " : node.kind == Node::Kind::kAnd ? " and " : " with ";
}

std::string group(const Pattern& pattern, NodeId id) {
  const Node& node = pattern.nodes[id];
  if (node.kind == Node::Kind::kTerm) return printable(pattern.text_at(pattern.terms[node.term].span));
  std::string text;
  for (std::size_t i = 0; i < node.parts.size(); ++i) {
    text += link_before(node, i) + group(pattern, node.parts[i]);
    if (node.kind != Node::Kind::kChain) continue;
    for (const NodeId barred : node.gaps[i + 1].barred) text += " not followed by " + group(pattern, barred);
  }
  return id == pattern.root ? text : '(' + text + ')';
}

std::string count_in_words(const Term& term) {
  const std::string type = spell_name(term.type);
  if (term.most == 1) return fmt::format("one {} event{}", type, term.least == 0 ? ", or none" : "");
  std::string count = std::to_string(term.least);
  if (term.most != term.least)
    count += term.most == Term::kUnbounded ? " or more" : fmt::format(" to {}", term.most);
  if (!term.has_gaps) return fmt::format("{} {} events in a row", count, type);
  return fmt::format("{} {} events, with anything between them{}", count, type,
                     term.is_greedy() ? ", taking every one up to the next part" : "");
}

std::string in_words(const Pattern& pattern, const Term& term) {
  std::string text = count_in_words(term);
  if (!term.alias.empty()) text += ", called " + spell_name(term.alias);
  if (term.condition) text += ", where " + printable(pattern.text_at(term.condition->span));
  return text;
}

class Outline {
 public:
  explicit Outline(const Pattern& pattern) : pattern_(pattern) {}

  std::string write() {
    write_parts(pattern_.nodes[pattern_.root], 1);
    return text_;
  }

 private:
  void write_node(NodeId id, std::string_view lead, std::size_t depth) {
    const Node& node = pattern_.nodes[id];
    text_.append(2 * depth, ' ').append(lead);
    switch (node.kind) {
      case Node::Kind::kTerm: text_ += in_words(pattern_, pattern_.terms[node.term]) + '\n'; return;
      case Node::Kind::kOr: text_ += "any one of these:\n"; break;
      case Node::Kind::kAnd: text_ += "all of these, back to back in any order:\n"; break;
      case Node::Kind::kWith: text_ += "all of these, in any order, with anything between them:\n"; break;
      case Node::Kind::kChain: text_ += "this sequence:\n"; break;
    }
    write_parts(node, depth + 1);
  }

  void write_parts(const Node& node, std::size_t depth) {
    for (std::size_t i = 0; i < node.parts.size(); ++i) {
      if (node.kind != Node::Kind::kChain) {
        write_node(node.parts[i], "", depth);
        continue;
      }
      write_node(node.parts[i],
                 i == 0                  ? "first, "
                 : node.gaps[i].is_empty ? "straight after, "
                                         : "later, ",
                 depth);
      const bool last = i + 1 == node.parts.size();
      for (const NodeId barred : node.gaps[i + 1].barred) {
        write_node(barred, last ? "until the deadline, not " : "in between, not ", depth);
      }
    }
  }

  const Pattern& pattern_;
  std::string text_;
};

}  // namespace

std::string grouped(const Pattern& pattern) { return group(pattern, pattern.root); }

std::string explain(const Pattern& pattern, std::optional<Duration> within) {
  const char* ending = pattern.ends_in_absence()
                           ? "It is reported at its deadline, {} after its first event.\n"
                           : "It is reported at its last event, at most {} after its first.\n";
  return grouped(pattern) + "\n\nA match is, within one context:\n" + Outline{pattern}.write() +
         fmt::format(fmt::runtime(ending), within ? format_duration(*within) : "--within");
}

std::string list_types(const Pattern& pattern, TermSet terms) {
  std::vector<std::string_view> listed;
  std::string text;
  for_each_term(terms, [&](TermId term) {
    const std::string& type = pattern.terms[term].type;
    if (std::find(listed.begin(), listed.end(), type) != listed.end()) return;
    text += (listed.empty() ? "" : " or ") + spell_name(type);
    listed.emplace_back(type);
  });
  return text;
}

}  // namespace ep::pattern
