#include "brute_force.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

#include "sql/compiler/syntax.hpp"

namespace ep::test {
namespace {

using pattern::Gap;
using pattern::Node;
using pattern::NodeId;
using pattern::Term;
using pattern::TermId;
using Layout = std::vector<Placed>;

// Each `lay` extends `layout_` in every way that begins exactly at event `at`, and calls `then` with the
// event after each way. A part that covers no event is left out by the node around it.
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
      if (!takes_all(0, pattern_.ends_in_absence() ? limit_ : next)) return;
      if (occurs(pattern_.nodes[pattern_.root].gaps.back().barred, next, limit_)) return;
      std::ranges::sort(found.emplace_back(layout_), {}, &Placed::event);
    });
    return found;
  }

 private:
  void lay(NodeId id, std::size_t at, const Then& then) {
    const Node& node = pattern_.nodes[id];
    switch (node.kind) {
      case Node::Kind::kTerm: return lay_term(node.term, 1, at, then);
      case Node::Kind::kAnd: return lay_back_to_back(node.parts, at, then);
      case Node::Kind::kWith:
        for (const NodeId first : node.parts) {
          lay(first, at,
              [&](std::size_t next) { lay_anywhere(without(node.parts, first), at + 1, next, false, then); });
        }
        return;
      case Node::Kind::kChain:
        for (std::size_t part = 0;
             part == 0 || (part < node.parts.size() && is_optional(node.parts[part - 1])); ++part) {
          lay_chain(node, part, at, then);
        }
        return;
      case Node::Kind::kOr:
        for (const NodeId part : node.parts) lay(part, at, then);
    }
  }

  void lay_term(TermId id, std::size_t nth, std::size_t at, const Then& then) {
    const Term& term = pattern_.terms[id];
    if (at >= limit_ || find(at) != nullptr || !fits(id, at)) return;
    layout_.push_back({at, id, true});
    if (nth >= term.least) then(at + 1);
    layout_.back().ends_term = false;
    for (std::size_t later = at + 1; nth < term.most && later < limit_; ++later) {
      lay_term(id, nth + 1, later, then);
      // The second test only saves time: takes_all() would refuse the layout.
      if (!term.has_gaps || (term.is_greedy() && term.place.alongside == 0 && fits(id, later))) break;
    }
    layout_.pop_back();
  }

  void lay_back_to_back(const std::vector<NodeId>& parts, std::size_t at, const Then& then) {
    for (const NodeId part : parts) {
      const std::vector<NodeId> rest = without(parts, part);
      lay(part, at, [&](std::size_t next) {
        lay_back_to_back(rest, next, then);
        if (std::ranges::all_of(rest, [&](NodeId id) { return is_optional(id); }))
          leave_out(rest.empty() ? 0 : 1, next, then);
      });
    }
  }

  // Lays each of `parts` from `from` on. `end` is the event after all that the `with` has covered so far.
  void lay_anywhere(const std::vector<NodeId>& parts, std::size_t from, std::size_t end, bool has_left_out,
                    const Then& then) {
    if (parts.empty()) return leave_out(has_left_out ? 1 : 0, end, then);
    const std::vector<NodeId> rest = without(parts, parts.front());
    if (is_optional(parts.front())) lay_anywhere(rest, from, end, true, then);
    for (std::size_t at = from; at < limit_; ++at) {
      lay(parts.front(), at,
          [&](std::size_t next) { lay_anywhere(rest, from, std::max(end, next), has_left_out, then); });
    }
  }

  // The gaps on both sides of a part that is left out become one.
  void lay_chain(const Node& chain, std::size_t part, std::size_t at, const Then& then) {
    lay(chain.parts[part], at, [&](std::size_t next) {
      Gap gap{.is_empty = true};
      for (std::size_t other = part + 1; other < chain.parts.size(); ++other) {
        gap.is_empty = gap.is_empty && chain.gaps[other].is_empty;
        gap.barred.insert(gap.barred.end(), chain.gaps[other].barred.begin(), chain.gaps[other].barred.end());
        leave_out(other - part - 1, next, [&](std::size_t) {
          for (std::size_t later = next; later < limit_ && (later == next || !gap.is_empty); ++later) {
            if (!occurs(gap.barred, next, later)) lay_chain(chain, other, later, then);
          }
        });
        if (!is_optional(chain.parts[other])) return;
      }
      leave_out(chain.parts.size() - part - 1, next, then);
    });
  }

  void leave_out(std::size_t parts, std::size_t next, const Then& then) {
    find(next - 1)->left_out += parts;
    then(next);
    find(next - 1)->left_out -= parts;
  }

  // Whether any of `parts` lies wholly in [from, to).
  bool occurs(const std::vector<NodeId>& parts, std::size_t from, std::size_t to) {
    const std::size_t outer = std::exchange(limit_, to);
    const std::size_t placed = layout_.size();
    bool found = false;
    for (const NodeId part : parts) {
      for (std::size_t at = from; at < to && !found; ++at) {
        lay(part, at, [&](std::size_t next) { found = found || takes_all(placed, next); });
      }
    }
    limit_ = outer;
    return found;
  }

  // Whether each `>=N times` in `layout_` from `first` on leaves no event that fits unused, from its first
  // event up to the next part, or else up to `end`.
  bool takes_all(std::size_t first, std::size_t end) {
    for (std::size_t i = first; i < layout_.size(); ++i) {
      const Placed& placed = layout_[i];
      const Term& term = pattern_.terms[placed.term];
      for (std::size_t at = placed.event + 1; term.is_greedy() && at < end; ++at) {
        const Placed* const other = find(at);
        if (other == nullptr && fits(placed.term, at)) return false;
        if (other != nullptr && !pattern::contains(term.place.alongside, other->term)) break;
      }
    }
    return true;
  }

  static std::vector<NodeId> without(std::vector<NodeId> parts, NodeId part) {
    std::erase(parts, part);
    return parts;
  }
  bool is_optional(NodeId id) const { return pattern_.nodes[id].is_optional; }
  Placed* find(std::size_t event) {
    const auto placed = std::ranges::find(layout_, event, &Placed::event);
    return placed == layout_.end() ? nullptr : &*placed;
  }
  bool fits(TermId id, std::size_t at) const {
    const Term& term = pattern_.terms[id];
    return events_[at].types.find(term.type) != std::string::npos &&
           (!term.condition || value(*term.condition, at) == 1);
  }

  // A truth is 1, and anything else 0 or NULL.
  std::optional<int> value(const sql::Node& node, std::size_t at) const {
    if (node.kind == sql::Node::Kind::kLiteral) return std::stoi(std::string{pattern_.text_at(node.span)});
    if (node.kind == sql::Node::Kind::kProperty) {
      return node.names.size() == 1 ? events_[at].v : aggregate("LAST", node.names[0]);
    }
    if (node.is_call("PREV")) {
      const bool exists = at > 0 && events_[at].time - events_[at - 1].time <= within_;
      return exists ? value(node.arguments[0], at - 1) : std::nullopt;
    }
    if (node.arguments.size() == 1) return aggregate(node.function, node.arguments[0].names[0]);
    if (node.is_call("AND")) {
      return std::ranges::all_of(node.arguments,
                                 [&](const sql::Node& argument) { return value(argument, at) == 1; });
    }
    const std::optional<int> a = value(node.arguments[0], at);
    const std::optional<int> b = value(node.arguments[1], at);
    if (!a || !b) return std::nullopt;
    return node.function.find(*a == *b ? '=' : *a < *b ? '<' : '>') != std::string::npos;
  }

  std::optional<int> aggregate(const std::string& function, const std::string& alias) const {
    std::vector<std::optional<int>> values;
    for (const Placed& placed : layout_) {
      if (pattern_.terms[placed.term].alias == alias) values.push_back(events_[placed.event].v);
    }
    if (function == "COUNT") return std::ssize(values);
    if (function == "SUM" || function == "MAX") std::erase(values, std::nullopt);
    if (values.empty()) return std::nullopt;
    if (function == "MAX") return std::ranges::max(values);
    if (function != "SUM") return function == "FIRST" ? values.front() : values.back();
    return std::accumulate(values.begin(), values.end(), 0,
                           [](int sum, std::optional<int> v) { return sum + *v; });
  }

  const pattern::Pattern& pattern_;
  const std::vector<Happening>& events_;
  int within_;
  std::size_t limit_ = 0;  // The first event that is out of reach.
  Layout layout_;
};

}  // namespace

std::vector<Found> brute_force(const pattern::Pattern& pattern, const std::vector<Happening>& events,
                               int within, std::string_view after_match) {
  const bool absence = pattern.ends_in_absence();
  std::vector<Layout> best;  // Of each start that has one.
  for (std::size_t start = 0; start < events.size(); ++start) {
    const std::vector<Layout> layouts = Search{pattern, events, within}.layouts_from(start);
    if (layouts.empty()) continue;
    best.push_back(*std::ranges::min_element(layouts, [&](const Layout& a, const Layout& b) {
      if (a.back().event == b.back().event) return a < b;
      return absence ? a.back().event > b.back().event : a.back().event < b.back().event;
    }));
  }
  if (!absence) sort_by(best, [](const Layout& layout) { return layout.back().event; });

  const bool is_correlated =
      pattern.text.find(".v") != std::string::npos || pattern.text.find("COUNT") != std::string::npos;
  if (after_match.empty() && !is_correlated) after_match = "skip";
  std::vector<Found> found;
  for (const Layout& layout : best) {
    const auto discards = [&](const Found& earlier) {
      const std::size_t end = earlier.layout.back().event;
      if (after_match == "skip") return layout.front().event <= end;
      return layout.back().event == end ||
             std::ranges::count(earlier.layout, layout.front().event, &Placed::event) > 0;
    };
    if (after_match != "every" && std::ranges::any_of(found, discards)) continue;
    found.push_back(
        {layout, absence ? events[layout.front().event].time + within : events[layout.back().event].time});
  }
  return found;
}

}  // namespace ep::test
