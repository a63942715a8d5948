// ep-throttle: lets so many events through in any window of time.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "operators/common/clock.hpp"
#include "operators/common/key_expression.hpp"
#include "operators/throttle/windows.hpp"

namespace ep::operators {

// The key is the class and the dimensions. Under --cardinality it is the class alone, since its dimensions
// then push each other out.
struct ThrottleState {
  PassTimes times;
  std::unique_ptr<RecentDimensions> recent;
};

class Throttle final : public KeyedOperator<ThrottleState> {
 public:
  struct Options {
    std::string rate;
    std::optional<std::string> class_name;
    std::optional<std::string> dimensions;
    std::optional<std::string> cardinality;
    Duration per = std::chrono::seconds{1};
    std::optional<Port> overflow;
    Clock clock = Clock::kAutomatic;
  };

  // Throws UsageError.
  Throttle(const Options& options, const sql::Language& language);

  Needs needs() const override;
  const json::Projection& projection() const override { return projection_; }
  void route(const Event& event, Router& router) override;
  void on_arrival(StateReader& payload, ThrottleState& state, Step& step) override;
  void on_timer(ThrottleState& /*state*/, Step& step) override { step.forget(); }
  void save_state(const ThrottleState& state, StateWriter& out) const override;
  void restore_state(ThrottleState& state, StateReader& in) override;

  void absorb(KeyedLogic& replica) override;
  void say_totals(Output& out) const override;
  void report(Stats& stats, std::size_t keys, std::size_t waiting_events) const override;
  std::string_view key_noun() const override { return "window"; }
  std::string show_key(std::string_view key) const override;
  std::string advice_on_size() const override { return "A shorter --per, or a --cardinality, holds less"; }
  void save(StateWriter& out) const override;
  void restore(StateReader& in) override;

 private:
  struct ClassCounts {
    std::uint64_t first_sequence = UINT64_MAX;  // Classes are reported in order of appearance.
    std::uint64_t passed = 0;
    std::uint64_t overflowed = 0;
  };

  // An expression for a whole number, worked out once if it is constant.
  class Limit {
   public:
    Limit(sql::Expression expression, std::int64_t least);
    std::uint64_t of(const Event& event) const { return constant_ ? *constant_ : evaluate(event); }

   private:
    std::uint64_t evaluate(const Event& event) const;

    sql::Expression expression_;
    std::int64_t least_;
    std::optional<std::uint64_t> constant_;
  };

  std::string_view class_name_of(const Event& event);
  ClassCounts& counts_of(std::string_view class_name);
  std::uint64_t overflowed() const;

  Options options_;
  json::Projection projection_;
  Limit rate_;
  std::optional<Limit> cardinality_;
  std::optional<sql::Expression> class_name_;
  KeyExpression dimensions_;
  Buffer name_;
  StateWriter key_;

  TextMap<ClassCounts> classes_;
};

}  // namespace ep::operators
