#include "brute_force.hpp"

#include <algorithm>
#include <functional>
#include <tuple>

#include "sql/compiler/syntax.hpp"

namespace ep::test {
namespace {

using pattern::Node;
using pattern::NodeId;
using pattern::Term;
using pattern::TermId;
using Layout = std::vector<Step>;

// Each `lay` extends `layout_` in every way that begins exactly at event `at`, and calls `then` with the
// event after each way.
class Search {
 public:
  using Then = std::function<void(std::size_t)>;

  Search(const pattern::Pattern& pattern, const std::vector<Happening>& events, int within)
      : pattern_(pattern), events_(events), within_(within) {}

  std::vector<Layout> layouts_from(std::size_t start) {
    limit_ = start;
    while (limit_ < events_.size() && events_[limit_].time <= events_[start].time + within_) ++limit_;
    std::vector<Layout> found;
    lay(pattern_.root, start, [&](std::size_t next) {
      if (!occurs(pattern_.nodes[pattern_.root].barred.back(), next, limit_)) found.push_back(layout_);
    });
    return found;
  }

 private:
  void lay(NodeId id, std::size_t at, const Then& then) {
    const Node& node = pattern_.nodes[id];
    switch (node.kind) {
      case Node::Kind::kTerm: return lay_term(node.term, 1, at, then);
      case Node::Kind::kAnd: return lay_all(node.parts, at, then);
      case Node::Kind::kChain: return lay_chain(node, 0, at, then);
      case Node::Kind::kOr:
        for (const NodeId part : node.parts) lay(part, at, then);
    }
  }

  void lay_term(TermId id, std::size_t nth, std::size_t at, const Then& then) {
    const Term& term = pattern_.terms[id];
    if (at >= limit_ || events_[at].types.find(term.type) == std::string::npos) return;
    if (term.condition && value(*term.condition, at) != 1) return;
    layout_.push_back({at, id});
    if (nth >= term.count) then(at + 1);
    if (term.repetition == Term::Repetition::kInARow) lay_term(id, nth + 1, at + 1, then);
    if (term.repetition == Term::Repetition::kTimes && nth < term.count) {
      for (std::size_t later = at + 1; later < limit_; ++later) lay_term(id, nth + 1, later, then);
    }
    layout_.pop_back();
  }

  void lay_all(const std::vector<NodeId>& parts, std::size_t at, const Then& then) {
    if (parts.empty()) then(at);
    for (const NodeId part : parts) {
      std::vector<NodeId> rest = parts;
      std::erase(rest, part);
      lay(part, at, [&](std::size_t next) { lay_all(rest, next, then); });
    }
  }

  void lay_chain(const Node& chain, std::size_t part, std::size_t at, const Then& then) {
    lay(chain.parts[part], at, [&](std::size_t next) {
      if (part + 1 == chain.parts.size()) return then(next);
      for (std::size_t later = next; later < limit_; ++later) {
        if (!occurs(chain.barred[part + 1], next, later)) lay_chain(chain, part + 1, later, then);
      }
    });
  }

  // Whether any of `parts` lies wholly in [from, to).
  bool occurs(const std::vector<NodeId>& parts, std::size_t from, std::size_t to) {
    const std::size_t outer = std::exchange(limit_, to);
    bool found = false;
    for (const NodeId part : parts) {
      for (std::size_t at = from; at < to && !found; ++at) lay(part, at, [&](std::size_t) { found = true; });
    }
    limit_ = outer;
    return found;
  }

  // A truth is 1, and anything else 0 or NULL.
  std::optional<int> value(const sql::Node& node, std::size_t at) const {
    if (node.kind == sql::Node::Kind::kLiteral) return std::stoi(std::string{pattern_.text_at(node.span)});
    if (node.kind == sql::Node::Kind::kProperty) {
      return node.names.size() == 1 ? events_[at].v : v_of(node.names[0]);
    }
    if (node.is_call("PREV")) {
      const bool exists = at > 0 && events_[at].time - events_[at - 1].time <= within_;
      return exists ? value(node.arguments[0], at - 1) : std::nullopt;
    }
    if (node.is_call("AND")) {
      return std::all_of(node.arguments.begin(), node.arguments.end(),
                         [&](const sql::Node& argument) { return value(argument, at) == 1; });
    }
    const std::optional<int> a = value(node.arguments[0], at);
    const std::optional<int> b = value(node.arguments[1], at);
    if (!a || !b) return std::nullopt;
    if (*a == *b) return node.is_call("=");
    return node.is_call("<>") || node.is_call(*a < *b ? "<" : ">");
  }

  std::optional<int> v_of(const std::string& alias) const {
    std::optional<int> last;
    for (const Step& step : layout_) {
      if (pattern_.terms[step.term].alias == alias) last = events_[step.event].v;
    }
    return last;
  }

  const pattern::Pattern& pattern_;
  const std::vector<Happening>& events_;
  int within_;
  std::size_t limit_ = 0;  // The first event that is out of reach.
  Layout layout_;
};

// Earlier occurrences take the earliest events, and as many as they can.
std::vector<std::tuple<std::size_t, bool, TermId>> rank(const Layout& layout) {
  std::vector<std::tuple<std::size_t, bool, TermId>> ranks;
  ranks.reserve(layout.size());
  for (std::size_t i = 0; i < layout.size(); ++i) {
    ranks.emplace_back(layout[i].event, i == 0 || layout[i].term != layout[i - 1].term, layout[i].term);
  }
  return ranks;
}

}  // namespace

std::vector<Found> brute_force(const pattern::Pattern& pattern, const std::vector<Happening>& events,
                               int within, bool every) {
  const bool absence = pattern.ends_in_absence();
  std::vector<Layout> best;  // Of each start that has one.
  for (std::size_t start = 0; start < events.size(); ++start) {
    const std::vector<Layout> layouts = Search{pattern, events, within}.layouts_from(start);
    if (layouts.empty()) continue;
    best.push_back(*std::min_element(layouts.begin(), layouts.end(), [&](const Layout& a, const Layout& b) {
      if (a.back().event == b.back().event) return rank(a) < rank(b);
      return absence ? a.back().event > b.back().event : a.back().event < b.back().event;
    }));
  }
  if (!absence) sort_by(best, [](const Layout& layout) { return layout.back().event; });
  std::vector<Found> found;
  for (const Layout& layout : best) {
    if (!every && !found.empty() && layout.front().event <= found.back().layout.back().event) continue;
    found.push_back(
        {layout, absence ? events[layout.front().event].time + within : events[layout.back().event].time});
  }
  return found;
}

}  // namespace ep::test
