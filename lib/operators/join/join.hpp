// Pairs the events of two types that share a key and lie close in time.
//
// Events come in order of time, and each is held until its deadline, when a timer drops it. So an event that
// arrives is in range of just the events that the other side holds. With --latest the right side holds one
// event at most, and a left event waits for its timer, so that it sees every right event of its own time.
//
// tests/unit/join checks this against a join that tries every pair.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "core/engine/keyed_operator.hpp"
#include "operators/common/nesting.hpp"
#include "operators/join/condition.hpp"
#include "operators/join/diagnosis.hpp"
#include "operators/join/held_events.hpp"
#include "operators/join/result_writer.hpp"
#include "operators/types/classifier.hpp"
#include "operators/window/schedule.hpp"

namespace ep::join {

struct JoinState {
  std::array<HeldEvents, 2> sides;
  EventTime timer = kEndOfTime;  // The key's timer is not later than this.

  HeldEvents& operator[](Side side) { return sides[side]; }
};

class Join final : public KeyedOperator<JoinState> {
 public:
  Join(Options options, const sql::Language& language);

  Needs needs() const override { return {.idle = options_.idle, .prefetch_depth = 2}; }
  const json::Projection& projection() const override { return projection_; }
  json::Usage carries(const json::Usage& of_results) const override;
  void on_start(const StreamInfo& info) override { nesting_ = operators::Nesting{info.framed}; }
  void route(const Event& event, Router& router) override;
  void on_arrival(StateReader& payload, State& state, Step& step) override;
  void on_timer(State& state, Step& step) override;
  void prefetch_state(const State& state, int depth) const override {
    for (const HeldEvents& events : state.sides) events.prefetch_oldest(depth);
  }
  EventTime output_watermark(EventTime watermark) const override;

  void absorb(KeyedLogic& replica) override;
  void on_live_check(Duration since_first_event, Output& out) override;
  void on_end(Ending ending, std::size_t keys, Output& out) override;
  void give_hints(Output& out) override;
  void report(Stats& stats, std::size_t keys, std::size_t waiting_events) const override;
  std::string advice_on_size() const override;
  std::string show_key(std::string_view key) const override;

  void save(StateWriter& out) const override { classifier_.census().save(out); }
  void restore(StateReader& in) override;
  void save_state(const State& state, StateWriter& out) const override;
  void restore_state(State& state, StateReader& in) override;

 private:
  // The part that an event plays on one side.
  enum class Part {
    kCandidate,
    kDoubtful,     // It is rejected, but may be a partner, so its pairs are rejected too.
    kUnmatchable,  // It can have no partner, and is held only to be written without one.
    kDeletion,     // It only removes the latest version of its key.
  };

  void route_side(Side side, const types::Role& role, const Event& event, Router& router);
  bool deletes(const Event& version, std::string& failure) const;
  void write_record(Side side, bool is_doubtful, const Event& event, StateWriter& out);

  EventTime deadline_of(Side side, const Step& step);
  bool is_freed_quietly(Side side) const { return !options_.latest && !options_.is_outer(side); }
  EventTime timer_for(Side side, const HeldEvent& event) const;
  template <typename Visit>
  void search(Side side, const HeldEvent& event, HeldEvents& others, const Visit& visit);
  void find_partners(Side side, HeldEvent& event, HeldEvents& others, Step& step);
  bool try_pair(Side side, std::string_view record, std::string_view other_record, Step& step);
  void release_oldest(Side side, HeldEvents& events, Step& step);
  void schedule(State& state, Step& step) const;

  Options options_;
  json::Projection projection_;
  types::SharedExpressions expressions_;
  types::Classifier classifier_;
  Condition condition_;
  std::optional<sql::Expression> deleted_;
  std::optional<window::Schedule> windows_;
  ResultWriter results_;
  Diagnosis diagnosis_;

  operators::Nesting nesting_;
  Buffer key_;
  HeldEvent arriving_;  // It is copied only if it has to be held.
  std::vector<std::size_t> candidates_;
  std::uint64_t null_keys_ = 0;
};

}  // namespace ep::join
