// Reads a JSON path by recursive descent.
#include <fmt/format.h>

#include <array>
#include <limits>

#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "core/json/text.hpp"
#include "core/json/validate.hpp"
#include "sql/functions/json_path.hpp"

namespace ep::functions {
namespace {

using json_path::Condition;
using json_path::Function;
using json_path::Operand;
using json_path::Step;
using json_path::Steps;

constexpr int kMaxNesting = 32;

constexpr std::array<std::pair<std::string_view, Function>, 9> kFunctions{{
    {"length", Function::kLength},
    {"size", Function::kLength},
    {"keys", Function::kKeys},
    {"first", Function::kFirst},
    {"last", Function::kLast},
    {"min", Function::kMin},
    {"max", Function::kMax},
    {"sum", Function::kSum},
    {"avg", Function::kAverage},
}};

Condition negation(Condition condition) {
  Condition result{.kind = Condition::Kind::kNot};
  result.conditions.push_back(std::move(condition));
  return result;
}

class PathParser {
 public:
  explicit PathParser(std::string_view text) : text_(text), rest_(trim(text)) {}

  JsonPath parse() {
    JsonPath path;
    path.lax = accept_mode("lax");
    if (!path.lax) accept_mode("strict");
    if (!accept("$") && !accept("@") && !rest_.starts_with('[')) path.steps.push_back(read_dotted(".[( "));
    read_steps(path.steps, ".[( ");
    if (!rest_.empty()) fail("expected . or [");
    return path;
  }

 private:
  [[noreturn]] void fail(std::string_view problem) const {
    throw RecordError{fmt::format("invalid JSON path '{}': {} at {}", excerpt(text_), problem,
                                  rest_.empty() ? "the end" : "'" + excerpt(rest_, 20) + "'")};
  }

  std::string_view take(std::size_t size) {
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  bool accept(std::string_view text) { return rest_.starts_with(text) && !take(text.size()).empty(); }

  bool accept_token(std::string_view token) {
    rest_ = trim(rest_);
    return accept(token);
  }

  void expect(std::string_view token) {
    if (!accept_token(token)) fail(fmt::format("expected {}", token));
  }

  bool accept_mode(std::string_view mode) {
    if (rest_.size() <= mode.size() || !is_space(rest_[mode.size()]) ||
        !equals_ignoring_case(rest_.substr(0, mode.size()), mode)) {
      return false;
    }
    rest_ = trim(rest_.substr(mode.size()));
    return true;
  }

  // A name after a dot ends at any of `delimiters`.
  void read_steps(Steps& steps, std::string_view delimiters) {
    while (rest_.starts_with('.') || rest_.starts_with('[')) {
      if (!steps.empty() && steps.back().kind == Step::Kind::kFunction) fail("a function must come last");
      const bool at_any_depth = accept("..");
      if (!at_any_depth) accept(".");
      steps.push_back(accept("[") ? read_bracketed() : read_dotted(delimiters));
      steps.back().at_any_depth = at_any_depth;
    }
  }

  Step read_dotted(std::string_view delimiters) {
    if (accept("*")) return {.kind = Step::Kind::kWildcard};
    if (rest_.starts_with('"')) return {.names = {read_quoted()}};
    const std::string_view name = take(rest_.find_first_of(delimiters));
    if (name.empty()) fail("expected a name");
    if (!accept("()")) return {.names = {std::string{name}}};
    for (const auto& [known, function] : kFunctions) {
      if (known == name) return {.kind = Step::Kind::kFunction, .function = function};
    }
    fail(fmt::format("unknown function {}", excerpt(name)));
  }

  Step read_bracketed() {
    Step step;
    if (accept_token("*")) {
      step.kind = Step::Kind::kWildcard;
    } else if (accept("?")) {
      step.kind = Step::Kind::kFilter;
      step.filter = read_disjunction();
    } else if (at_quote()) {
      do {
        step.names.push_back(read_quoted());
      } while (accept_token(","));
    } else {
      read_indexes(step);
    }
    expect("]");
    return step;
  }

  void read_indexes(Step& step) {
    std::optional<std::int64_t> index = read_index();
    if (accept_token(":")) {
      step.kind = Step::Kind::kSlice;
      step.indexes = {index.value_or(0), read_index().value_or(std::numeric_limits<std::int64_t>::max())};
      return;
    }
    step.kind = Step::Kind::kIndexes;
    for (; index; index = read_index()) {
      step.indexes.push_back(*index);
      if (!accept_token(",")) return;
    }
    fail("expected an index, a quoted name, * or a filter");
  }

  std::optional<std::int64_t> read_index() {
    rest_ = trim(rest_);
    const std::string_view digits = rest_.substr(0, rest_.find_first_not_of("-0123456789"));
    const std::optional<std::int64_t> index = parse_integer(digits);
    if (index) take(digits.size());
    return index;
  }

  bool at_quote() {
    rest_ = trim(rest_);
    return rest_.starts_with('\'') || rest_.starts_with('"');
  }

  // Reads up to the next `end` that is not escaped.
  std::string_view take_delimited(char end) {
    std::size_t size = 0;
    while (size < rest_.size() && rest_[size] != end) size += rest_[size] == '\\' ? 2 : 1;
    const std::string_view text = take(size);
    if (!accept({&end, 1})) fail(fmt::format("expected {}", end));
    return text;
  }

  std::string read_quoted() {
    if (!at_quote()) fail("expected a quoted name");
    const std::string_view escaped = take_delimited(take(1).front());
    // The escapes are JSON's, and \' besides.
    std::string json_escaped;
    for (std::size_t i = 0; i < escaped.size(); ++i) {
      if (escaped[i] == '\\') {
        ++i;
        if (escaped[i] != '\'') json_escaped += '\\';
      }
      json_escaped += escaped[i];
    }
    Buffer text;
    json::append_unescaped(text, json_escaped);
    return text.str();
  }

  template <typename ReadPart>
  Condition read_joined(Condition::Kind kind, std::string_view token, ReadPart read_part) {
    Condition joined{.kind = kind};
    do {
      joined.conditions.push_back(read_part());
    } while (accept_token(token));
    return joined;
  }

  Condition read_disjunction() {
    return read_joined(Condition::Kind::kOr, "||", [&] {
      return read_joined(Condition::Kind::kAnd, "&&", [&] { return read_factor(); });
    });
  }

  Condition read_factor() {
    if (++nesting_ > kMaxNesting) fail("filters nest too deeply");
    Condition condition;
    if (accept_token("!")) {
      condition = negation(read_factor());
    } else if (accept("(")) {
      condition = read_disjunction();
      expect(")");
    } else {
      condition = read_comparison();
    }
    --nesting_;
    return condition;
  }

  Condition read_comparison() {
    struct Operator {
      std::string_view token;
      Condition::Kind kind;
      bool negated = false;
      bool swapped = false;
    };
    using enum Condition::Kind;
    constexpr std::array<Operator, 9> kOperators{{{"==", kEqual},
                                                  {"!=", kEqual, true},
                                                  {"<=", kLessOrEqual},
                                                  {">=", kLessOrEqual, false, true},
                                                  {"<", kLess},
                                                  {">", kLess, false, true},
                                                  {"in", kIn},
                                                  {"nin", kIn, true},
                                                  {"contains", kIn, false, true}}};
    Condition condition;
    condition.operands.push_back(read_operand());
    if (accept_token("=~")) {
      expect("/");
      const std::string_view regex = take_delimited('/');
      condition.kind = kMatches;
      condition.regex =
          JavaRegex::compile(fmt::format("(?{}:{})", take(rest_.find_first_not_of("dimsuxU")), regex));
      return condition;
    }
    for (const Operator& known : kOperators) {
      if (!accept(known.token)) continue;
      condition.kind = known.kind;
      condition.operands.insert(known.swapped ? condition.operands.begin() : condition.operands.end(),
                                read_operand());
      if (known.negated) return negation(std::move(condition));
      break;
    }
    return condition;
  }

  Operand read_operand() {
    Operand operand;
    operand.from_root = accept_token("$");
    if (operand.from_root || accept("@")) {
      read_steps(operand.path, ".[]() <>=!&|");
    } else if (accept("[")) {
      while (!accept_token("]")) {
        if (!operand.literal.empty()) expect(",");
        operand.literal += (operand.literal.empty() ? "" : ",") + read_scalar();
      }
      operand.literal = "[" + operand.literal + "]";
    } else {
      operand.literal = read_scalar();
    }
    return operand;
  }

  std::string read_scalar() {
    if (at_quote()) return json::quote(read_quoted());
    const std::string_view word = rest_.substr(0, rest_.find_first_of("[](){}, <>=!&|"));
    if (json::validate(word)) fail("expected a path, a string, a number, true, false or null");
    return std::string{trim(take(word.size()))};
  }

  std::string_view text_;
  std::string_view rest_;
  int nesting_ = 0;
};

}  // namespace

JsonPath JsonPath::compile(std::string_view text) { return PathParser{text}.parse(); }

}  // namespace ep::functions
