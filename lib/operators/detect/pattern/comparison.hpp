// A comparison of a reader's event with its bindings, such as `v > a.v`, which its condition cannot do
// without. An index then finds the few partial matches for which it may hold.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "operators/types/index_keys.hpp"
#include "sql/compiler/expression.hpp"

namespace ep::pattern {

using types::OrderKey;

// The keys between which a value lies. They differ only if a double cannot hold it.
struct KeyRange {
  OrderKey low;
  OrderKey high;
};

// Stands for an OrderKey that outlives it. Unless that has text, this is compared without reading it.
struct KeyView {
  KeyView() = default;
  explicit KeyView(const OrderKey& key)
      : kind(key.kind), number(key.number), text(key.text.empty() ? nullptr : &key.text) {}

  std::partial_ordering operator<=>(const KeyView& other) const {
    if (kind != other.kind) return kind <=> other.kind;
    if (number != other.number) return number <=> other.number;
    if (text == nullptr || other.text == nullptr) return (text != nullptr) <=> (other.text != nullptr);
    return *text <=> *other.text;
  }

  OrderKey::Kind kind = OrderKey::Kind::kUnordered;
  double number = 0;
  const std::string* text = nullptr;
};

struct RangeView {
  RangeView() = default;
  explicit RangeView(const KeyRange& range) : low(range.low), high(range.high) {}

  KeyView low;
  KeyView high;
};

struct Comparison {
  enum class Wants { kEqual, kGreater, kLess };  // Of the event's side.

  Wants wants = Wants::kEqual;
  bool is_strict = false;
  sql::Expression event_side;
  sql::Expression bound_side;
  std::string bound_text;  // The same for equal bound sides.
  // For a limit on their difference, as in `v - a.v > 5`: what is added to the bound side.
  std::optional<double> shift;
  OrderKey::Kind usual_kind = OrderKey::Kind::kNumber;  // Or kTime.
  bool reads_strings = false;  // One side is never a string, so one on the other is a number or a time.
  calendar::Zone zone;

  // The rest is for an inequality, and reads the event and the bindings that are in focus.

  // Rounded so that it is easier to meet, unless told otherwise. A side that fails to evaluate is kUnordered.
  OrderKey event_key() const;
  OrderKey bound_key(bool is_lenient = true) const;
  KeyRange event_range() const;
  KeyRange bound_range() const;
  // The same for equal results of bound_range().
  std::string bound_name() const;
  // Whether it holds for all bound sides in `bounds` or for none, if the keys can tell.
  std::optional<bool> decide(const RangeView& event, const RangeView& bounds) const;
  // A key as a number that is lower if a bound side with that key is easier to meet.
  double hurdle_of(const OrderKey& key, double if_unknown) const;
  // It can hold only if the bound side weighs more.
  double event_weight() const;
  double bound_weight() const;
};

// For two inequalities. Comparing weights is far cheaper than testing a condition.
using Weights = std::array<double, 2>;
inline constexpr std::size_t kWeighingsPerTest = 50;
inline bool exceed(const Weights& a, const Weights& b) { return a[0] > b[0] && a[1] > b[1]; }

class ComparisonFinder {
 public:
  enum class Reads { kEvent, kEarlierTerms, kBothOrNeither };

  std::function<Reads(const sql::Node&)> reads;
  std::function<sql::Expression(const sql::Node&)> compile;
  calendar::Zone zone;

  struct Implied {
    std::vector<Comparison> comparisons;  // They are true whenever the test is.
    bool are_all = false;                 // The test demands nothing else.
  };

  Implied implied_by(const sql::Node& test) const;

 private:
  std::optional<Comparison> compare(std::string_view sign, const sql::Node& left,
                                    const sql::Node& right) const;
  bool add(std::string_view sign, const sql::Node& left, const sql::Node& right,
           std::vector<Comparison>& found) const;
  void add_whole_units(std::string_view sign, const sql::Node& call, Value count,
                       std::vector<Comparison>& found) const;
  std::optional<Comparison> limit_difference(bool is_below, const sql::Node& minuend,
                                             const sql::Node& subtrahend, double limit,
                                             OrderKey::Kind kind) const;
};

}  // namespace ep::pattern
