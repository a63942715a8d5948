// ep-detect with --rules: many patterns in one pass.
//
// An event is classified once for each group of rules, screened once for each of its types, and sent to its
// key once. Most partial matches come to nothing, so where it can, a rule *waits*: the key only keeps its
// recent events, once for all rules. When all that a rule requires has occurred, the rule gets a state and
// catches up.
#pragma once

#include <tsl/robin_map.h>

#include <memory>
#include <queue>
#include <set>
#include <string>
#include <vector>

#include "operators/detect/detector.hpp"
#include "operators/detect/rules/catalog.hpp"
#include "operators/detect/rules/recent_events.hpp"

namespace ep::detect {

// The rules that have stopped waiting under one key.
struct ActiveRules {
  using Deadline = std::pair<EventTime, RuleIndex>;

  struct Entry {
    KeyState state;
    // A rule that can wait stays active until then, so that it never catches up with an event twice.
    EventTime until = kBeginningOfTime;
  };

  // A rule stays here, even if its state has become empty, until its one entry in `deadlines` comes up.
  tsl::robin_map<RuleIndex, Entry> entries;
  std::priority_queue<Deadline, std::vector<Deadline>, std::greater<>> deadlines;
  std::vector<RuleIndex> minding_adjacency;  // Those of `entries` that do.
  std::size_t live = 0;                      // How many of `entries` have a state that is not empty.
};

// What the rules remember of one key.
struct RuleStates {
  std::unique_ptr<ActiveRules> active;  // Null while there is none, as for most keys.
  RecentEvents recent;

  // Null unless the rule is active.
  ActiveRules::Entry* find(RuleIndex rule) const {
    if (!active) return nullptr;
    const auto entry = active->entries.find(rule);
    return entry == active->entries.end() ? nullptr : &entry.value();
  }
  bool empty() const { return recent.empty() && (!active || active->live == 0); }
  EventTime next_deadline() const {
    return active ? std::min(active->deadlines.top().first, recent.deadline()) : recent.deadline();
  }
};

class RuleSet final : public Detector<RuleStates> {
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

  const Rule& rule(std::size_t index) const { return *catalog_.rules[index].rule; }

  const json::Projection& projection() const override { return catalog_.projection; }
  json::Usage carries(const json::Usage& of_results) const override;
  void on_start(const StreamInfo& info) override;
  void route(const Event& event, Router& router) override;
  EventTime passive_matters_until() const override { return adjacency_matters_until_; }
  bool opens_key(StateReader payload) const override;
  void on_arrival(StateReader& payload, RuleStates& states, Step& step) override;
  void on_timer(RuleStates& states, Step& step) override;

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
  void give_hints(Output& out) override;
  void report(Stats& stats, std::size_t keys, std::size_t waiting_events) const override;
  std::string advice_on_size() const override {
    return "A shorter `within` holds less; --stats counts for each rule";
  }

 private:
  // routing.cpp
  void route(Catalog::Group& group, const Event& event, Router& router);
  void send(Catalog::Group& group, const types::Role& role, const Event& event, Router& router);
  StateWriter& begin_payload(const Catalog::Group& group, const types::Role& role, const Event& event,
                             Router& router);
  void send_to_readers(const Catalog::Group& group, const types::Role& role, const Event& event,
                       Router& router, StateWriter* out);
  void write_content(Catalog::Content content, const types::Role& role, const Event& event, StateWriter& out);
  void write_typed(const TypedAs& typed, StateWriter& out) const;
  // Nothing if the type has gone since it was written.
  std::optional<TypedAs> read_typed(StateReader& in) const;

  // rule_set.cpp
  void remember_arrival(Catalog::Id group, TypeFilter earlier, RuleStates& states, const Step& step);
  void step_readers(StateReader& payload, RuleStates& states, Step& step);
  void step_listeners(const TypedAs& typed, RuleStates& states, Step& step);
  void break_adjacency(Catalog::Id group, RuleStates& states, Step& step);
  void expire_rules(RuleStates& states, Step& step);
  static bool has_requirements(const Catalog::Member& member, const RuleStates& states, EventTime now);
  Payload* make_payload(Rule& rule, TermSet typed, std::string_view content, EventTime time,
                        const Step& step);
  template <typename MakePayload>
  void step_rule(RuleIndex index, const MakePayload& payload_of_event, RuleStates& states, Step& step);
  void catch_up(RuleIndex index, KeyState& state, const RuleStates& states, Step& step);
  void activate(RuleIndex index, ActiveRules::Entry entry, RuleStates& states);
  EventTime deadline_of(RuleIndex index, const ActiveRules::Entry& entry) const;
  void finish_step(RuleStates& states, EventTime timer, Step& step);

  Rule::Counters totals() const;

  void name_new_rules(Output& out);

  std::shared_ptr<Plan> plan_;
  Catalog catalog_;

  bool have_rules_changed_ = false;
  std::set<std::string> new_rules_;  // Those that the checkpoint did not have.
  std::uint64_t untyped_ = 0;
  EventTime newest_ = kBeginningOfTime;
  EventTime latest_ = kBeginningOfTime;  // Unlike that, with times that may be wrong.
  EventTime adjacency_matters_until_ = kBeginningOfTime;
  EventTime previous_ = kEndOfTime;  // The time of the last event that was routed.
  std::uint64_t arrivals_ = 0;
  std::uint64_t arrivals_at_tidy_ = 0;
  std::vector<std::uint64_t> last_arrivals_;  // For each rule: the number of the last that it has seen.
  std::vector<RecentEvents> spare_recent_;    // Most keys keep one event and go, so their memory is reused.

  // The rest is working memory.
  std::vector<RuleIndex> readers_;
  std::vector<TypedAs> types_;
  std::string_view content_;
  // The top-level properties that rules read, each with a comma and its name.
  std::vector<std::pair<json::Slot, std::string>> members_;
  Buffer reduced_;
  StateWriter written_;
  json::Fields fields_;
  Payload read_payload_;
  Payload no_terms_;
};

}  // namespace ep::detect
