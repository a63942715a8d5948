// --where, taken apart at its ANDs so that as few pairs as possible have to be tested:
//
//   l.amount > 100      reads one side, and is tested once for each event
//   l.sku = r.sku       becomes part of the key
//   l.price < r.price   gives each event bounds, which rule out most candidates
//
// Every part that reads both sides is then tested on the pairs that are left.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "operators/join/bounds.hpp"
#include "operators/join/options.hpp"
#include "sql/compiler/expression.hpp"

namespace ep::join {

class Condition final : private sql::Bindings {
 public:
  // Throws UsageError.
  Condition(const Options& options, const sql::Language& language, json::Projection& projection);
  Condition(const Condition&) = delete;

  // For a condition on a right event alone, in which a property may go with or without the side's name.
  sql::Expression compile_for_right(std::string_view label, std::string_view text) const;

  bool has_filter(Side side) const { return !sides_[side].filters.empty(); }
  bool extends_key() const { return !sides_[kLeft].equated.empty(); }
  bool has_bounds() const { return !comparisons_.empty(); }
  bool tests_pairs() const { return !pair_tests_.empty(); }

  // Returns Bounds::none() if the event can have no partner. Otherwise it may extend `key`. Throws
  // RecordError.
  Bounds examine(Side side, const Event& event, Buffer& key);
  // Writes the properties that holds() reads of this event.
  void write_columns(Side side, const Event& event, StateWriter& out) const;

  // False if holds() is false for every pair of events within these bounds.
  bool may_hold(const Bounds& left, const Bounds& right) const {
    if (left.is_none() || right.is_none()) return false;
    for (std::size_t i = 0; i < comparisons_.size(); ++i) {
      if (!may_compare(comparisons_[i].relation, left.values[i], right.values[i])) return false;
    }
    return true;
  }

  // `columns` is what write_columns() wrote, and must live until holds() has been called.
  void set_columns(Side side, StateReader columns);
  // Throws RecordError.
  bool holds() const;

 private:
  // Of the left side's value to the right side's.
  enum class Relation { kLess, kAtMost, kGreater, kAtLeast, kUnequal, kEqual };

  struct Comparison {
    Relation relation;
    std::array<sql::Expression, 2> operands;
  };

  struct SideParts {
    std::vector<sql::Expression> filters;
    std::vector<sql::Expression> equated;
    std::vector<sql::Expression> columns;
    std::vector<std::string_view> values;  // Of the columns, for the pair in hand.
  };

  static bool may_compare(Relation relation, Interval left, Interval right) {
    switch (relation) {
      case Relation::kLess: return left.low < right.high;
      case Relation::kAtMost: return left.low <= right.high;
      case Relation::kGreater: return left.high > right.low;
      case Relation::kAtLeast: return left.high >= right.low;
      default: return left.low < right.high || left.high > right.low;
    }
  }

  void add_conjunct(const sql::Node& node);
  void add_comparison(std::string_view symbol, const sql::Node& first, const sql::Node& second);
  Side side_of(const sql::Node& property) const;
  std::array<bool, 2> sides_read(const sql::Node& node) const;
  std::optional<Side> only_side(const sql::Node& node) const;
  sql::Expression for_one_event(const sql::Node& node) const;
  std::optional<sql::Binding> bind_property(const sql::Node& property) override;
  Interval interval_of(Value value, Relation relation, Arena& arena);

  const Options& options_;
  std::string text_;
  calendar::Zone zone_;
  sql::Compiler event_compiler_;
  sql::Compiler pair_compiler_;

  std::array<SideParts, 2> sides_;
  std::vector<Comparison> comparisons_;
  std::vector<sql::Expression> pair_tests_;
  Buffer scratch_;
};

}  // namespace ep::join
