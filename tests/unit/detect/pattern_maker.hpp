// Random patterns, from a seed.
#pragma once

#include <fmt/format.h>

#include <random>
#include <string>
#include <vector>

#include "support/operator_support.hpp"

namespace ep::test {

class Dice {
 public:
  explicit Dice(unsigned seed) : engine_(seed) {}
  int below(int bound) { return static_cast<int>(engine_() % static_cast<unsigned>(bound)); }
  bool one_in(int chances) { return below(chances) == 0; }
  template <typename T>
  T pick(const std::vector<T>& choices) {
    return choices[engine_() % choices.size()];
  }

 private:
  std::mt19937 engine_;
};

// Every term has an alias, and a condition may read any that is in scope.
class PatternMaker {
 public:
  explicit PatternMaker(Dice& dice) : dice_(dice), with_conditions_(!dice.one_in(3)) {}

  // The language may refuse it.
  std::string make() {
    terms_ = 0;
    return chain();
  }

 private:
  std::string chain() {
    Lines scope;
    std::string text = with_conditions_ && dice_.one_in(3) ? series(scope) : part(scope, 0);
    for (int links = dice_.below(4); links > 0; --links) {
      Lines private_scope = scope;
      const bool negated = dice_.one_in(3);
      text += negated ? " not followed by " : dice_.one_in(4) ? " then " : " followed by ";
      text += part(negated ? private_scope : scope, 0);
    }
    return text;
  }

  // Comparisons that each read the step before, which the matcher has its own ways with.
  std::string series(Lines& scope) {
    std::string text = term(scope);
    for (int steps = 1 + dice_.below(2); steps > 0; --steps) {
      const std::string alias = fmt::format("x{}", terms_++);
      text += fmt::format(" -> {} as {}[v {} {}.v]", dice_.pick<char>({'a', 'b'}), alias,
                          dice_.pick<std::string>({"<", "<=", ">", ">=", "="}), scope.back());
      scope = {alias};
    }
    return text;
  }

  std::string part(Lines& scope, int depth) {
    if (depth == 2 || terms_ > 4 || !dice_.one_in(3)) return term(scope);
    const auto link =
        dice_.pick<std::string>({" or ", " and ", " with ", " with ", " followed by ", " then "});
    Lines other = scope;
    const std::string first = part(scope, depth + 1);
    const std::string last = part(link == " followed by " || link == " then " ? scope : other, depth + 1);
    scope.insert(scope.end(), other.begin(), other.end());
    return '(' + first + link + last + ')';
  }

  std::string term(Lines& scope) {
    const std::string alias = fmt::format("x{}", terms_++);
    std::string text;
    if (dice_.one_in(2)) {
      text = dice_.pick<std::string>({">=1 ", "2 ", "2 times ", "3 times ", ">=1 times ", ">=2 times ",
                                      "0 to 1 ", "0 to 2 ", "1 to 2 ", "2 to 3 "});
    }
    text += dice_.pick<std::string>({"a", "a", "b", "b", "c"}) + " as " + alias;
    if (with_conditions_ && dice_.one_in(2)) {
      text += '[' + comparison(scope);
      if (dice_.one_in(5)) text += " AND " + comparison(scope);
      text += ']';
    }
    scope.push_back(alias);
    return text;
  }

  std::string comparison(const Lines& scope) {
    const std::string left = dice_.one_in(8) ? "PREV(v)" : "v";
    const auto sign = dice_.pick<std::string>({" = ", " = ", " <> ", " < ", " > ", " <= ", " >= "});
    if (scope.empty() || dice_.one_in(4))
      return left + sign + dice_.pick<std::string>({"1", "PREV(v)", "PREV(PREV(v))"});
    const std::string form =
        dice_.one_in(3) ? dice_.pick<std::string>({"COUNT({})", "SUM({}.v)", "MAX({}.v)", "FIRST({}.v)"})
                        : "{}.v";
    const std::string right = fmt::format(fmt::runtime(form), dice_.pick(scope));
    return dice_.one_in(4) ? right + sign + left : left + sign + right;
  }

  Dice& dice_;
  bool with_conditions_;
  int terms_ = 0;
};

// A pattern whose conditions read only `x.v` once that is known. The language may refuse it. Most conditions
// also have `equalities`, which then ends in AND.
inline std::string comparing_one_value(Dice& dice, const std::string& equalities = "") {
  int terms = 0;
  const auto term = [&] {
    const auto count = dice.pick<std::string>({"", "", "", "", "2 ", "2 times ", ">=2 times ", "1 to 2 "});
    auto condition = dice.pick<std::string>({"", "[v > x.v]", "[v <= x.v]", "[x.v <= v]", "[v < x.v]",
                                             "[v > x.v AND v < 9]", "[v >= x.v AND v <= x.v]", "[v < 9]"});
    if (!condition.empty() && !dice.one_in(10)) condition.insert(1, equalities);
    return fmt::format("{}{} as y{}{}", count, dice.pick<char>({'a', 'b', 'b', 'c'}), terms++, condition);
  };
  auto text = dice.pick<std::string>(
      {"a as x", "a as x", "b -> a as x", "2 times a as x", ">=1 a as x", "(a as x or c)", "(a as x with c)",
       "a as w -> (2 c and b as x[v <> w.v])", "a as w -> b as x[v > w.v]", "b as w -> a as x[v = w.v]",
       "a as w -> 2 a as x[v <= w.v]", "a as w -> (b as x[v < w.v] or c)"});
  for (int parts = 1 + dice.below(3); parts > 0; --parts) {
    text += dice.pick<std::string>({" -> ", " -> ", " then ", " not followed by ", " not followed by "});
    text += term();
    if (dice.one_in(6)) text += dice.pick<std::string>({" or ", " with ", " and "}) + term();
  }
  return text;
}

}  // namespace ep::test
