#include "operators/detect/pattern/parser.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "core/base/text.hpp"
#include "operators/detect/pattern/analysis.hpp"
#include "operators/detect/pattern/lexer.hpp"
#include "sql/compiler/parser.hpp"

namespace ep::pattern {
namespace {

class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text), token_(read_token(text, 0)) { pattern_.text = text; }

  Pattern parse() {
    pattern_.root = add(chain().node);
    if (token_.kind != Token::Kind::kEnd) fail_after_term("the end of the pattern");
    return std::move(pattern_);
  }

 private:
  // A node that has no number yet, since a chain may still dissolve into the one around it.
  struct Part {
    Node node;
    std::optional<Span> negation;  // Its first `not followed by`.
  };

  Part chain() {
    Part chain{{.kind = Node::Kind::kChain, .gaps = {{}}}};
    extend(chain, unordered());
    while (true) {
      if (token_.is("then")) {
        close_gap(chain);
      } else if (token_.is("not")) {
        bar(chain);
        continue;
      } else if (!accept("->") && !accept_followed_by()) {
        return chain;
      }
      extend(chain, unordered());
    }
  }

  void extend(Part& chain, Part next) {
    Node& node = chain.node;
    if (!chain.negation) chain.negation = next.negation;
    if (next.node.kind != Node::Kind::kChain) {
      node.parts.push_back(add(std::move(next.node)));
      node.gaps.emplace_back();
      return;
    }
    node.parts.insert(node.parts.end(), next.node.parts.begin(), next.node.parts.end());
    node.gaps.insert(node.gaps.end(), next.node.gaps.begin() + 1, next.node.gaps.end());
  }

  void close_gap(Part& chain) {
    const Span then = take().span;
    if (!chain.node.gaps.back().barred.empty()) {
      throw Diagnostic{then, "`then` leaves no room for what `not followed by` excludes",
                       "use `followed by`, or negate a sequence: `a not followed by (b then c)`"};
    }
    chain.node.gaps.back().is_empty = true;
  }

  void bar(Part& chain) {
    const std::size_t begin = take().span.begin;
    if (!accept_followed_by()) fail("`followed by` after `not`", "write `a not followed by b`");
    if (!chain.negation) chain.negation = Span{begin, taken_end_};
    chain.node.gaps.back().barred.push_back(operand(unordered(), "a negated part"));
  }

  Part unordered() {
    Part first = either();
    if (!token_.is("and") && !token_.is("with")) return first;
    const std::string word = to_lower(token_.text);
    const std::string quoted = '`' + word + '`';
    Node node{.kind = word == "and" ? Node::Kind::kAnd : Node::Kind::kWith,
              .parts = {operand(std::move(first), quoted)}};
    while (token_.is(word)) {
      if (node.parts.size() == kMaxUnorderedOperands) {
        throw Diagnostic{token_.span,
                         fmt::format("{} takes at most {} operands", quoted, kMaxUnorderedOperands),
                         "use `followed by` where the order is known"};
      }
      take();
      node.parts.push_back(operand(either(), quoted));
    }
    if (token_.is("and") || token_.is("with")) {
      throw Diagnostic{token_.span, "`and` and `with` need parentheses to be mixed",
                       "write `(a and b) with c`, or `a and (b with c)`"};
    }
    return {std::move(node)};
  }

  Part either() {
    Part first = term();
    if (!token_.is("or")) return first;
    Node node{.kind = Node::Kind::kOr, .parts = {operand(std::move(first), "`or`")}};
    while (accept("or")) node.parts.push_back(operand(term(), "`or`"));
    return {std::move(node)};
  }

  NodeId operand(Part part, std::string_view place) {
    if (part.negation) {
      throw Diagnostic{*part.negation, fmt::format("`not followed by` cannot stand inside {}", place),
                       "move it to the outermost chain, or detect this part with an ep-detect of its own"};
    }
    return add(std::move(part.node));
  }

  Part term() {
    if (token_.is("(")) return parenthesized();
    if (pattern_.terms.size() == kMaxTerms) {
      throw Diagnostic{token_.span, fmt::format("a pattern has at most {} occurrences", kMaxTerms),
                       "write a repetition as `3 times a`, or chain two detectors"};
    }
    Term term;
    term.span.begin = token_.span.begin;
    read_count(term);
    term.type = name("a type");
    if (accept("as")) term.alias = alias();
    if (token_.is("[")) term.condition = condition();
    term.span.end = taken_end_;
    pattern_.terms.push_back(std::move(term));
    return {{.term = static_cast<TermId>(pattern_.terms.size() - 1)}};
  }

  Part parenthesized() {
    const Span opening = take().span;
    if (++depth_ > kMaxParentheses) {
      throw Diagnostic{opening, fmt::format("parentheses nest at most {} deep", kMaxParentheses), ""};
    }
    Part inner = chain();
    if (token_.kind == Token::Kind::kEnd) throw Diagnostic{opening, "this ( is never closed", "add a )"};
    if (!accept(")")) fail_after_term(")");
    --depth_;
    if (inner.node.parts.size() == 1 && !inner.negation) return {pattern_.nodes[inner.node.parts[0]]};
    return inner;
  }

  void read_count(Term& term) {
    const bool at_least = accept(">=");
    if (token_.kind != Token::Kind::kNumber) {
      if (at_least) fail("a count after >=", "write `>=3 a`");
      return;
    }
    const Token number = take();
    // In `3 to`, with no number after it, `to` is a type.
    const bool range = token_.is("to") && read_token(text_, token_.span.end).kind == Token::Kind::kNumber;
    if (range && at_least) fail("a type", "a range has no >=: write `2 to 4 a`");
    if (range) take();
    const Token last = range ? take() : number;
    if (range && token_.is("times"))
      fail("a type", "a range counts events in a row; else write `>=2 times a`");
    const bool times = accept("times");
    if (token_.is("(")) fail("a type after the count", "a count applies to one type, not to a group");
    if (!at_least && !times && !range && !token_.is_name()) {
      throw Diagnostic{number.span, "expected a type after the count",
                       "if this is the type, quote it: " + spell_name(excerpt(number.text))};
    }
    term.least = count(number, range ? 0 : 1);
    term.most = range                ? count(last, std::max(term.least, 1U))
                : times && !at_least ? term.least
                                     : Term::kUnbounded;
    term.has_gaps = times && term.most > 1;
  }

  static std::uint32_t count(const Token& number, std::uint32_t least) {
    const std::int64_t count = parse_integer(number.text).value_or(-1);
    if (count < least || std::cmp_greater(count, kMaxCount)) {
      throw Diagnostic{
          number.span, fmt::format("a count must be from {} to {}", least, kMaxCount),
          count == 0 ? "for an absence, write `a not followed by b`; for an optional step, `0 to 1 b`" : ""};
    }
    return static_cast<std::uint32_t>(count);
  }

  std::string name(std::string_view what) {
    if (token_.is_name() && !token_.text.empty()) return take().text;
    if (token_.is("not")) fail(what, "an absence follows something: `a not followed by b`");
    if (token_.is_keyword()) fail(what, "if this is a name, quote it: " + spell_name(token_.text));
    if (token_.is(">")) fail(what, "write a count as `>=3 times a`, or as `>=3 a` for a run");
    fail(what, "a pattern reads like `order followed by shipment`");
  }

  std::string alias() {
    const Span span = token_.span;
    std::string alias = name("an alias");
    for (const Term& other : pattern_.terms) {
      if (other.alias != alias) continue;
      throw Diagnostic{span, "the alias " + spell_name(alias) + " is used twice", "choose another name"};
    }
    return alias;
  }

  std::shared_ptr<const sql::Node> condition() {
    const Span opening = token_.span;
    std::size_t offset = opening.end;
    auto tree = std::make_shared<const sql::Node>(sql::parse_embedded(text_, offset));
    token_ = read_token(text_, offset);
    if (token_.kind == Token::Kind::kEnd) throw Diagnostic{opening, "this [ is never closed", "add a ]"};
    if (!accept("]")) fail("] after the condition", "join conditions with AND");
    return tree;
  }

  bool accept_followed_by() {
    if (!accept("followed")) return false;
    if (!accept("by")) fail("`by` after `followed`", "write `followed by`");
    return true;
  }

  bool accept(std::string_view spelling) {
    if (!token_.is(spelling)) return false;
    take();
    return true;
  }

  Token take() {
    taken_end_ = token_.span.end;
    return std::exchange(token_, read_token(text_, taken_end_));
  }

  NodeId add(Node node) {
    pattern_.nodes.push_back(std::move(node));
    return static_cast<NodeId>(pattern_.nodes.size() - 1);
  }

  [[noreturn]] void fail(std::string_view expected, std::string hint) const {
    const std::string found =
        token_.kind == Token::Kind::kEnd ? "the end of the pattern" : excerpt(pattern_.text_at(token_.span));
    throw Diagnostic{token_.span, fmt::format("expected {}, found {}", expected, found), std::move(hint)};
  }

  [[noreturn]] void fail_after_term(std::string_view closer) const {
    fail(fmt::format("`followed by`, `not followed by`, `then`, `and`, `with`, `or` or {}", closer),
         hint_after_term());
  }

  std::string hint_after_term() const {
    if (token_.is("within")) return "give the window as --within DUR";
    if (token_.is("where")) return "a condition stands in brackets: `a[amount > 10]`";
    if (token_.is("as")) return "an alias follows the type: `a as x[amount > 10]`";
    if (token_.is("[")) return "each type takes one condition: `a[amount > 10 AND region = 'EU']`";
    if (token_.is(",") || token_.is(">")) return "did you mean `followed by`?";
    if (token_.is("|")) return "did you mean `or`?";
    if (token_.is("&")) return "did you mean `and`?";
    if (token_.is("+") || token_.is("*") || token_.is("{")) return "a count comes first: `>=3 a`";
    if (token_.is(")")) return "no ( is open here";
    if (token_.kind != Token::Kind::kWord) return "";
    const std::vector<std::string> keywords(kKeywords.begin(), kKeywords.end());
    if (const auto meant = nearest(to_lower(token_.text), keywords); meant && !token_.is_keyword()) {
      return fmt::format("did you mean `{}`?", *meant == "followed" ? "followed by" : *meant);
    }
    return "quote a name that has spaces: \"ER Triage\"";
  }

  std::string_view text_;
  Token token_;
  std::size_t taken_end_ = 0;
  std::size_t depth_ = 0;
  Pattern pattern_;
};

}  // namespace

Pattern parse(std::string_view text) {
  return diagnosing(kLabel, text, [&] {
    Pattern pattern = Parser{text}.parse();
    analyse(pattern);
    return pattern;
  });
}

}  // namespace ep::pattern
