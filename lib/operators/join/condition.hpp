// --where, taken apart at its ANDs so that as few pairs as possible have to be tested:
//
//   l.amount > 100      reads one side, and is tested once for each event
//   l.sku = r.sku       becomes part of the key
//   l.price < r.price   gives each event bounds, which rule out most candidates
//   A OR B              makes two *alternatives*, whose candidates are looked for one after the other
//
// Every part that reads both sides is then tested on the pairs that are left.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "operators/join/comparison.hpp"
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
  std::size_t alternatives() const { return alternatives_.size(); }
  bool tests_pairs() const { return !pair_tests_.empty(); }

  // Returns the event's summary, which dies at the next call. Unless that is empty, it may extend `key`.
  // A part that cannot be evaluated rules nothing out, and sets `failure`. Throws RecordError if the key
  // needs that part.
  std::string_view examine(Side side, const Event& event, Buffer& key, std::string& failure);
  // Writes the properties that holds() reads of this event.
  void write_columns(Side side, const Event& event, StateWriter& out) const;

  // False if that alternative is false for every pair of events within these bounds.
  bool may_hold(std::size_t alternative, const Bounds& left, const Bounds& right) const {
    const std::vector<std::size_t>& tracked = alternatives_[alternative].comparisons;
    for (std::size_t i = 0; i < tracked.size(); ++i) {
      if (!comparisons_[tracked[i]].may_hold(left.values[i], right.values[i])) return false;
    }
    return true;
  }

  // `columns` is what write_columns() wrote, and must live until holds() has been called.
  void set_columns(Side side, StateReader columns);
  // Throws RecordError.
  bool holds() const;

 private:
  // Things that must all be true. It leaves out those that cannot be indexed.
  struct Alternative {
    std::vector<std::size_t> comparisons;
    std::vector<std::size_t> guards;
  };
  using Alternatives = std::vector<Alternative>;

  // A part of an OR that reads one side.
  struct Guard {
    Side side;
    sql::Expression test;
  };

  struct SideParts {
    std::vector<sql::Expression> filters;
    std::vector<sql::Expression> equated;
    std::vector<sql::Expression> columns;
    std::vector<std::string_view> values;  // Of the columns, for the pair in hand.
  };

  void add_conjunct(const sql::Node& node);
  std::optional<Comparison> as_comparison(std::string_view symbol, const sql::Node& first,
                                          const sql::Node& second) const;
  Alternatives alternatives_of(const sql::Node& node);
  Alternatives alternatives_of(std::string_view symbol, const sql::Node& first, const sql::Node& second);
  Alternatives alternatives_of_difference(const sql::Node& node);
  Alternatives only(Comparison comparison);
  static Alternatives both(const Alternatives& first, const Alternatives& second);
  bool write_bounds(const Alternative& alternative, Side side, const Event& event, std::string& failure);
  Side side_of(const sql::Node& property) const;
  std::array<bool, 2> sides_read(const sql::Node& node) const;
  std::optional<Side> only_side(const sql::Node& node) const;
  sql::Expression for_one_event(const sql::Node& node) const;
  std::optional<sql::Binding> bind_property(const sql::Node& property) override;

  const Options& options_;
  std::string text_;
  calendar::Zone zone_;
  sql::Compiler event_compiler_;
  sql::Compiler pair_compiler_;

  std::array<SideParts, 2> sides_;
  std::vector<Comparison> comparisons_;
  std::vector<Guard> guards_;
  Alternatives alternatives_{1};
  std::vector<sql::Expression> pair_tests_;
  StateWriter bounds_;
  StateWriter summary_;
};

}  // namespace ep::join
