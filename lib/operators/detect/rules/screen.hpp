// Tests an event against the conditions that all rules put on its type, as far as they read only that event.
//
// Most conditions begin by comparing a property with a constant. Such a property is decoded once, and one
// binary search finds all the conditions in whose range it lies.
#pragma once

#include <bitset>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "core/engine/keyed_operator.hpp"
#include "operators/detect/rule.hpp"

namespace ep::detect {

// The conditions that an event may meet. A condition's bit follows from its text, so it is the same after
// rules have changed. Several may share one, so a rule tests its own conditions again before it takes an
// event.
using ConditionBits = std::bitset<128>;
// Every event has this one, which stands for the terms without a condition.
inline constexpr std::size_t kNoCondition = 0;

class Screen {
 public:
  // Adds the condition of that term, and returns its bit. `rule` must outlive this object.
  std::size_t add(const Rule& rule, pattern::TermId term, types::SharedExpressions& expressions);
  // Call this after the last add().
  void finish();

  // A condition that fails to evaluate rejects the event, and has its bit set.
  ConditionBits test(const Event& event, Router& router) const;

 private:
  struct Test {
    types::SharedExpression* condition = nullptr;
    const Rule* rule = nullptr;  // The first that has it.
    std::size_t bit = 0;
  };

  // How a value becomes a number: as it is, by the hash of its text, or by the first bytes of that.
  enum class Coding { kNumber, kHash, kPrefix };

  // The codes for which a test may hold, with both ends.
  struct Range {
    double low = 0;
    double high = 0;
    std::uint32_t test = 0;
    std::uint32_t bit = 0;  // kNoCondition if the test must still be evaluated.
  };

  struct Column {
    json::Slot slot = 0;
    Coding coding = Coding::kNumber;
    // The ranges cut the codes into intervals. These are the start of each, and the bits of its ranges.
    std::vector<double> starts;
    std::vector<ConditionBits> bits;
    std::vector<Range> ranges;

    ConditionBits bits_at(double code) const;
  };

  static std::optional<double> code_of_json(std::string_view raw, Coding coding);
  static std::vector<Range> ranges_of(const sql::Node& comparison, Coding& coding);
  bool add_ranges(const sql::Node& condition, std::size_t bit, const Rule& rule, pattern::TermId term,
                  types::SharedExpressions& expressions);
  void evaluate(const Test& test, const Event& event, ConditionBits& met, Router& router) const;

  std::vector<Test> tests_;
  std::vector<Column> columns_;
  std::vector<std::uint32_t> without_range_;
};

}  // namespace ep::detect
