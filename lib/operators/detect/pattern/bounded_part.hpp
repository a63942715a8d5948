// A part of a reader's AND that is no Comparison, but only calculates with one earlier number, such as
// `ABS(v - a.v) / a.v > 0.1`. A RunTree decides it for whole ranges of that number.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "operators/detect/pattern/comparison.hpp"
#include "operators/detect/pattern/interval_condition.hpp"

namespace ep::pattern {

class BoundedPart {
 public:
  // Null if `test` is of another kind.
  static std::unique_ptr<BoundedPart> make(const sql::Node& test, const ComparisonFinder& finder);
  BoundedPart(const sql::Node& test, const sql::Node& variable, const ComparisonFinder& finder);

  // The same for equal results of bound_range().
  const std::string& bound_name() const { return bound_name_; }

  // These read the bindings and the event that are in focus.
  KeyRange bound_range() const;
  void read_event() { condition_.read_event(); }

  // Whether it holds for all values in `bounds` or for none, if intervals can tell.
  std::optional<bool> decide(const RangeView& bounds);

 private:
  sql::Expression variable_;
  Interval interval_;
  IntervalCondition condition_;
  std::string bound_name_;
};

}  // namespace ep::pattern
