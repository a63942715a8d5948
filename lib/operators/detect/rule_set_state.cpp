// The parts of a RuleSet that are not about one event: saving, restoring and reporting.
#include <algorithm>
#include <utility>

#include "operators/detect/rule_set.hpp"

namespace ep::detect {

void RuleSet::save_state(const RuleStates& states, StateWriter& out) const {
  std::vector<RuleIndex> live;
  for (const auto& [index, state] : states.by_rule) {
    if (!state.empty()) live.push_back(index);
  }
  std::ranges::sort(live);
  out.number(live.size());
  StateWriter saved;
  for (const RuleIndex index : live) {
    saved.buffer().clear();
    rule(index).matcher().save(states.by_rule.at(index), saved);
    write_id(out, rules_[index].id);
    out.text(saved.bytes());
  }
}

void RuleSet::restore_state(RuleStates& states, StateReader& in) {
  for (std::size_t left = in.count(); left > 0; --left) {
    const auto known = rules_by_id_.find(read_id(in));
    StateReader saved{in.text()};
    if (known == rules_by_id_.end()) continue;
    if (states.by_rule.contains(known->second)) StateReader::fail();
    KeyState state;
    rules_[known->second].rule->matcher().restore(state, saved);
    if (!state.empty()) add_state(known->second, std::move(state), states);
  }
}

void RuleSet::tidy(const std::function<void(const StateVisitor&)>& for_each_state) {
  // Looking at every rule must not cost more than the arrivals did.
  if (arrivals_ - arrivals_at_tidy_ < rules_.size()) return;
  arrivals_at_tidy_ = arrivals_;
  for (RuleIndex index = 0; index < rules_.size(); ++index) {
    pattern::Matcher& matcher = rules_[index].rule->matcher();
    if (!matcher.should_shrink()) continue;
    matcher.begin_shrinking();
    for_each_state([&](RuleStates& states) {
      const auto entry = states.by_rule.find(index);
      if (entry != states.by_rule.end()) matcher.carry_over(entry.value());
    });
    matcher.end_shrinking();
  }
}

void RuleSet::save(StateWriter& out) const {
  out.time(newest_);
  out.number(rules_.size());
  for (std::size_t index = 0; index < rules_.size(); ++index) {
    write_id(out, rules_[index].id);
    out.time(plan_->blind_until[index]);
  }
  out.number(groups_.size());
  for (const Group& group : groups_) {
    StateWriter census;
    group.classifier->census().save(census);
    write_id(out, group.id);
    out.text(census.bytes());
  }
}

void RuleSet::restore(StateReader& in) {
  newest_ = in.time();
  std::ranges::fill(plan_->blind_until, newest_);
  for (std::size_t left = in.count(); left > 0; --left) {
    const auto known = rules_by_id_.find(read_id(in));
    const EventTime blind_until = in.time();
    if (known != rules_by_id_.end()) plan_->blind_until[known->second] = blind_until;
    // The states of a rule that has gone must leave the checkpoint too, or they would be back with the rule.
    have_rules_changed_ = have_rules_changed_ || known == rules_by_id_.end();
  }
  for (std::size_t left = in.count(); left > 0; --left) {
    const auto group = std::ranges::find(groups_, read_id(in), &Group::id);
    StateReader census{in.text()};
    if (group != groups_.end()) group->classifier->census().restore(census);
  }
  if (plan_->diagnosed) rules_[*plan_->diagnosed].rule->stop_diagnosing();
}

void RuleSet::absorb(KeyedLogic& replica) {
  auto& other = dynamic_cast<RuleSet&>(replica);
  for (std::size_t index = 0; index < rules_.size(); ++index)
    rules_[index].rule->absorb(*other.rules_[index].rule);
  for (std::size_t group = 0; group < groups_.size(); ++group) {
    groups_[group].classifier->census().absorb(other.groups_[group].classifier->census());
  }
  untyped_ += std::exchange(other.untyped_, 0);
  raise_to(newest_, other.newest_);
}

void RuleSet::on_late(const Event& event, Duration behind, Output& out) {
  if (!plan_->diagnosed) return;
  Member& member = rules_[*plan_->diagnosed];
  member.rule->on_late(event, behind, *member.group->classifier, out);
}

void RuleSet::on_live_check(Duration since_first_event, Output& out) {
  for (Group& group : groups_) group.classifier->census().check_live(since_first_event, out);
}

// It is usual for many rules to find nothing, so only likely mistakes are pointed out.
void RuleSet::on_end(Ending ending, std::size_t /*keys*/, Output& out) {
  if (ending == Ending::kCut) return;
  totals().warn_of_left_out(ending, out);
  for (Group& group : groups_) group.classifier->census().warn_of_misspellings(out);
  if (!plan_->diagnosed) return;
  const Member& member = rules_[*plan_->diagnosed];
  member.group->classifier->census().warn_of_missing(out, member.rule->type_names());
  member.rule->on_end(member.group->classifier->census(), out);
}

Rule::Counters RuleSet::totals() const {
  Rule::Counters total;
  for (const Member& member : rules_) total.add(member.rule->counters());
  return total;
}

void RuleSet::report(Stats& stats, std::size_t keys, std::size_t waiting_events) const {
  totals().report(stats);
  stats.add("untyped", untyped_);
  stats.add("contexts", keys);
  stats.add("buffered", waiting_events);
  Stats by_rule;
  for (const Member& member : rules_) {
    Stats own;
    member.rule->counters().report(own);
    by_rule.add_raw(member.rule->options().name, own.json());
  }
  stats.add_raw("rules", by_rule.json());
}

}  // namespace ep::detect
