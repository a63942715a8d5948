// ep-dedupe: keeps the first event of each key.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/engine/keyed_operator.hpp"
#include "operators/common/key_expression.hpp"
#include "operators/types/key_spelling.hpp"

namespace ep::operators {

// A key has state for as long as another event with it would be a duplicate.
struct DedupeState {
  bool is_seen = false;
};

class Dedupe final : public KeyedOperator<DedupeState> {
 public:
  struct Options {
    std::vector<std::string> keys;
    std::optional<Duration> within;
    bool renew = false;
    std::optional<Port> duplicates;
    Needs::Idle idle = Needs::Idle::kAsWatermark;
  };

  // Throws UsageError.
  Dedupe(const Options& options, const sql::Language& language);

  Needs needs() const override;
  const json::Projection& projection() const override { return projection_; }
  json::Usage carries(const json::Usage& of_results) const override;
  void route(const Event& event, Router& router) override;
  void on_arrival(StateReader& payload, State& state, Step& step) override;
  void on_timer(State& /*state*/, Step& step) override { step.forget(); }
  void save_state(const State& /*state*/, StateWriter& /*out*/) const override {}
  void restore_state(State& state, StateReader& /*in*/) override { state.is_seen = true; }

  void absorb(KeyedLogic& replica) override;
  void report(Stats& stats, std::size_t keys, std::size_t waiting_events) const override;
  std::string show_key(std::string_view key) const override { return types::show_key(key); }
  std::string advice_on_size() const override;
  void save(StateWriter& out) const override { out.number(duplicates_); }
  void restore(StateReader& in) override { duplicates_ = in.number(); }

 private:
  std::string_view key_of(const Event& event);

  Options options_;
  json::Projection projection_;
  KeyExpression key_;
  Buffer whole_event_;
  Arena arena_;
  std::uint64_t duplicates_ = 0;
};

}  // namespace ep::operators
