// The condition of b in `>=3 times a followed by b[v > 3 * AVG(a.v)]`.
//
// Such an `a` takes every event that fits, so its aggregates depend only on where the match starts. They are
// then no part of the bindings, and all partial matches stay one. When a `b` comes, a StartSearch looks for
// the starts from which the condition holds. It rules most of them out by evaluating it on intervals.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "operators/detect/pattern/interval_condition.hpp"
#include "operators/detect/pattern/syntax.hpp"
#include "operators/detect/pattern/tail_figures.hpp"
#include "sql/aggregates/call.hpp"

namespace ep::pattern {

class TailCondition {
 public:
  struct Aggregate {
    aggregates::Call* call = nullptr;
    TailBounds bounds = nullptr;  // Null if it has none, or may_hold() has no use for them.
    Value value;                  // What the condition reads.
    Interval interval;            // What may_hold() reads.
  };

  // How the parts of the condition are compiled.
  struct Compiler {
    std::function<sql::Expression(const sql::Node&)> expression;
    std::function<std::size_t(const sql::Node&)> number_of_aggregate;
  };

  // The `b` of a pattern that begins so, if its conditions allow it.
  static std::optional<TermId> reader_in(const Pattern& pattern);

  TailCondition(const sql::Node& condition, const std::vector<aggregates::Call*>& calls,
                const Compiler& compiler);
  TailCondition(const TailCondition&) = delete;

  // Evaluates the parts that have no aggregate, for may_hold().
  void read_event() { condition_.read_event(); }
  // False if the condition cannot be true while each aggregate lies in its interval.
  bool may_hold() const { return condition_.outcomes().is_true; }

  TermId source = 0;
  TermId reader = 0;
  bool ends_pattern = false;
  std::vector<Aggregate> aggregates;

 private:
  IntervalCondition::Estimate bound(std::size_t number);

  IntervalCondition condition_;
};

}  // namespace ep::pattern
