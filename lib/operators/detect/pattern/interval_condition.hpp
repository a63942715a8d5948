// A condition that is evaluated for whole intervals of its variables, and so for many partial matches at
// once.
#pragma once

#include <deque>
#include <functional>

#include "operators/detect/pattern/interval.hpp"
#include "sql/compiler/expression.hpp"

namespace ep::pattern {

class IntervalCondition {
 public:
  using Estimate = std::function<Interval()>;

  // How the parts of the condition are compiled.
  struct Compiler {
    std::function<bool(const sql::Node&)> is_variable;
    std::function<Estimate(const sql::Node&)> variable;
    std::function<sql::Expression(const sql::Node&)> expression;
  };

  // What the condition may give. By default, that is anything.
  struct Outcomes {
    bool is_true = true;
    bool is_false = true;
    bool is_null = true;
    bool fails = true;
  };

  IntervalCondition(const sql::Node& condition, const Compiler& compiler);
  IntervalCondition(const IntervalCondition&) = delete;

  // Whether its variables are only calculated with and compared, and as far as types tell, with numbers.
  bool is_numeric() const { return is_numeric_; }
  // Whether one is compared as it stands. Two strings would then be compared as text.
  bool compares_variable() const { return compares_variable_; }

  // Evaluates the parts that have no variable.
  void read_event();
  Outcomes outcomes() const { return test_(); }

 private:
  using Test = std::function<Outcomes()>;

  // A part of the condition that has no variable.
  struct Operand {
    sql::Expression expression;
    Interval number;
    Outcomes truth;
  };

  const Operand& add_operand(const sql::Node& node, const Compiler& compiler);
  Estimate compile_number(const sql::Node& node, const Compiler& compiler);
  Test compile_comparison(std::string_view sign, const sql::Node& left, const sql::Node& right,
                          const Compiler& compiler);
  Test compile_test(const sql::Node& node, const Compiler& compiler);

  std::deque<Operand> operands_;
  bool is_numeric_ = true;
  bool compares_variable_ = false;
  Test test_;
};

}  // namespace ep::pattern
