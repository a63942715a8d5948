// ep-detect with --rules: many patterns in one pass.
//
// Rules that classify events alike form a *group*. An event is classified once for each group, and sent to
// its key once, with a Payload for each rule that names one of its types. So the work for an event follows
// the rules that it concerns. Payloads and saved states name a rule by a hash of its definition, which lets
// other rules come and go between runs.
#pragma once

#include <tsl/robin_map.h>

#include <deque>
#include <memory>
#include <queue>
#include <vector>

#include "core/engine/keyed_operator.hpp"
#include "operators/detect/rule_file.hpp"

namespace ep::detect {

using RuleIndex = std::uint32_t;

// What the rules remember of one key.
struct RuleStates {
  using Deadline = std::pair<EventTime, RuleIndex>;

  // A state stays here, even if it has become empty, until its one entry in `deadlines` comes up.
  tsl::robin_map<RuleIndex, KeyState> by_rule;
  std::priority_queue<Deadline, std::vector<Deadline>, std::greater<>> deadlines;
  std::vector<RuleIndex> minding_adjacency;  // Those of `by_rule` whose rules do.
  std::size_t live = 0;                      // How many of `by_rule` are not empty.
};

class RuleSet final : public KeyedOperator<RuleStates> {
 public:
  // All replicas share this.
  struct Plan {
    std::vector<RuleEntry> rules;
    std::optional<std::size_t> diagnosed;  // The rule that --rule names.
    // For each rule that was added after a checkpoint: the time up to which it may have missed events, and so
    // ignores them. Only restore() writes it.
    std::vector<EventTime> blind_until = std::vector<EventTime>(rules.size(), kBeginningOfTime);
  };

  // Throws UsageError.
  RuleSet(const sql::Language& language, std::shared_ptr<Plan> plan, Needs::Idle idle);

  const Rule& rule(std::size_t index) const { return *rules_[index].rule; }

  // rule_set.cpp
  Needs needs() const override { return {.idle = idle_}; }
  const json::Projection& projection() const override { return projection_; }
  void route(const Event& event, Router& router) override;
  void on_arrival(StateReader& payload, RuleStates& states, Step& step) override;
  void on_timer(RuleStates& states, Step& step) override;

  // rule_set_state.cpp
  void save_state(const RuleStates& states, StateWriter& out) const override;
  void restore_state(RuleStates& states, StateReader& in) override;
  void tidy(const std::function<void(const StateVisitor&)>& for_each_state) override;
  void save(StateWriter& out) const override;
  void restore(StateReader& in) override;
  bool changes_restored_states() const override { return have_rules_changed_; }
  void absorb(KeyedLogic& replica) override;
  void on_late(const Event& event, Duration behind, Output& out) override;
  void on_live_check(Duration since_first_event, Output& out) override;
  void on_end(Ending ending, std::size_t keys, Output& out) override;
  void report(Stats& stats, std::size_t keys, std::size_t waiting_events) const override;
  std::string_view key_noun() const override { return "context"; }
  std::string show_key(std::string_view key) const override {
    return key.empty() ? "" : types::show_key(key);
  }
  std::string advice_on_size() const override {
    return "A shorter `within` holds less; --stats counts for each rule";
  }

 private:
  using Id = std::uint64_t;

  struct Group {
    struct User {
      RuleIndex rule = 0;
      TermSet terms = 0;
    };

    Id id = 0;
    std::vector<std::string> type_names;
    std::vector<std::vector<User>> users;  // For each type: the rules that name it.
    std::vector<RuleIndex> reading_every_event;
    bool minds_adjacency = false;
    std::optional<types::Classifier> classifier;
  };

  struct Member {
    std::unique_ptr<Rule> rule;
    Id id = 0;
    Group* group = nullptr;
    TermSet typed = 0;               // While an event is routed: the terms of its types.
    std::uint64_t last_arrival = 0;  // The number of the last arrival that named this rule.
  };

  static void write_id(StateWriter& out, Id id);
  static Id read_id(StateReader& in);

  void add_rule(const RuleEntry& entry);
  void route(Group& group, const Event& event, Router& router);
  void send(Group& group, const types::Role& role, const Event& event, Router& router);
  void step_rule(RuleIndex index, RuleStates& states, Step& step);
  void add_state(RuleIndex index, KeyState state, RuleStates& states);
  Rule::Counters totals() const;

  std::shared_ptr<Plan> plan_;
  Needs::Idle idle_;
  json::Projection projection_;
  types::SharedExpressions expressions_;
  std::deque<Group> groups_;
  std::vector<Member> rules_;
  tsl::robin_map<Id, RuleIndex> rules_by_id_;

  bool have_rules_changed_ = false;
  std::uint64_t untyped_ = 0;
  EventTime newest_ = kBeginningOfTime;
  EventTime previous_ = kEndOfTime;  // The time of the last event that was routed.
  std::uint64_t arrivals_ = 0;
  std::uint64_t arrivals_at_tidy_ = 0;
  std::vector<RuleIndex> concerned_;
  Payload payload_;
};

}  // namespace ep::detect
