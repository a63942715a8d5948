// ep-detect with one pattern.
#pragma once

#include "host/migration/migration.hpp"
#include "operators/detect/detector.hpp"
#include "operators/detect/rule.hpp"

namespace ep::detect {

class Detect final : public Detector<KeyState> {
 public:
  // Throws UsageError.
  Detect(const sql::Language& language, const RuleOptions& options, Needs::Idle idle);

  const Rule& rule() const { return rule_; }

  Needs needs() const override {
    Needs needs = Detector::needs();
    // Otherwise most keys have only a LoneRun, which points to nothing.
    if (!rule_.matcher().needs_only_terms()) needs.prefetch_depth = 3;
    return needs;
  }
  const json::Projection& projection() const override { return projection_; }
  json::Usage carries(const json::Usage& /*of_results*/) const override { return rule_.carries(); }
  void on_start(const StreamInfo& info) override { rule_.on_start(info); }
  void route(const Event& event, Router& router) override;
  bool opens_key(StateReader payload) const override { return rule_.opens_key(Payload::terms_in(payload)); }
  void on_arrival(StateReader& payload, KeyState& state, Step& step) override;
  void on_timer(KeyState& state, Step& step) override;
  void prefetch_state(const KeyState& state, int depth) const override {
    if (state.context() != nullptr) state.context()->prefetch(depth);
  }

  void save_state(const KeyState& state, StateWriter& out) const override {
    rule_.matcher().save(state, out);
  }
  void restore_state(KeyState& state, StateReader& in) override { rule_.matcher().restore(state, in); }
  void tidy(const std::function<void(const StateVisitor&)>& for_each_state) override;

  void absorb(KeyedLogic& replica) override;
  void on_late(const Event& event, Duration behind, Output& out) override;
  void on_live_check(Duration since_first_event, Output& out) override;
  void on_end(Ending ending, std::size_t keys, Output& out) override;
  void give_hints(Output& out) override;
  void report(Stats& stats, std::size_t keys, std::size_t waiting_events) const override;
  std::string advice_on_size() const override { return "A shorter --within holds less"; }
  void save(StateWriter& out) const override { classifier_.census().save(out); }
  void restore(StateReader& in) override;

 private:
  json::Projection projection_;
  types::SharedExpressions expressions_;
  Rule rule_;
  types::Classifier classifier_;
  std::uint64_t untyped_ = 0;
  Payload payload_;
};

// For the checkpoints of format 1 that a Detect with this rule finds.
migration::Migration migration_for(const Rule& rule);

}  // namespace ep::detect
