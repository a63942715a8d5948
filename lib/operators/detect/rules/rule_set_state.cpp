// The parts of a RuleSet that are not about one event: saving, restoring and reporting.
#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "operators/detect/rules/rule_set.hpp"

namespace ep::detect {

void RuleSet::on_start(const StreamInfo& info) {
  for (Catalog::Member& member : catalog_.rules) member.rule->on_start(info);
}

void RuleSet::save_state(const RuleStates& states, StateWriter& out) const {
  out.number(states.active ? states.active->entries.size() : 0);
  if (states.active) {
    StateWriter saved;
    for (const auto& [index, entry] : states.active->entries) {
      saved.buffer().clear();
      if (!entry.state.empty()) rule(index).matcher().save(entry.state, saved);
      Catalog::write_id(out, catalog_.rules[index].id);
      out.time(entry.until);
      out.text(saved.bytes());
    }
  }
  out.number(states.recent.size());
  for (const RecentEvents::Entry& event : states.recent.entries()) {
    write_typed(event.typed, out);
    event.rank.save(out);
    out.text(states.recent.content_of(event));
  }
  out.time(states.recent.deadline());
}

// What belongs to a rule or a type that has gone is dropped.
void RuleSet::restore_state(RuleStates& states, StateReader& in) {
  for (std::size_t left = in.count(); left > 0; --left) {
    const auto known = catalog_.rules_by_id.find(Catalog::read_id(in));
    ActiveRules::Entry entry{.until = in.time()};
    StateReader saved{in.text()};
    if (known == catalog_.rules_by_id.end()) continue;
    if (states.find(known->second) != nullptr) StateReader::fail();
    if (!saved.at_end()) catalog_.rules[known->second].rule->matcher().restore(entry.state, saved);
    if (!entry.state.empty() || catalog_.rules[known->second].can_wait)
      activate(known->second, std::move(entry), states);
  }
  for (std::size_t left = in.count(); left > 0; --left) {
    const std::optional<TypedAs> typed = read_typed(in);
    const Rank rank = Rank::restore(in);
    const std::string_view content = in.text();
    if (typed) states.recent.add(rank, *typed, content, catalog_);
  }
  states.recent.set_deadline(in.time());
}

void RuleSet::tidy(const std::function<void(const StateVisitor&)>& for_each_state) {
  // Looking at every rule must cost much less than the arrivals did.
  if (arrivals_ - arrivals_at_tidy_ < 16 * catalog_.rules.size()) return;
  arrivals_at_tidy_ = arrivals_;
  for (RuleIndex index = 0; index < catalog_.rules.size(); ++index) {
    pattern::Matcher& matcher = catalog_.rules[index].rule->matcher();
    if (!matcher.should_shrink()) continue;
    matcher.begin_shrinking();
    for_each_state([&](RuleStates& states) {
      if (ActiveRules::Entry* const entry = states.find(index)) matcher.carry_over(entry->state);
    });
    matcher.end_shrinking();
  }
}

void RuleSet::save(StateWriter& out) const {
  out.time(newest_);
  out.time(latest_);
  out.number(catalog_.rules.size());
  for (std::size_t index = 0; index < catalog_.rules.size(); ++index) {
    Catalog::write_id(out, catalog_.rules[index].id);
    out.time(plan_->blind_until[index]);
  }
  out.number(catalog_.groups.size());
  for (const Catalog::Group& group : catalog_.groups) {
    StateWriter census;
    group.classifier->census().save(census);
    Catalog::write_id(out, group.id);
    out.text(census.bytes());
  }
}

void RuleSet::restore(StateReader& in) {
  newest_ = in.time();
  latest_ = in.time();
  for (const Catalog::Type& type : catalog_.types) {
    if (type.adjacency_window) raise_to(adjacency_matters_until_, latest_ + *type.adjacency_window);
  }
  std::ranges::fill(plan_->blind_until, newest_);
  for (const Catalog::Member& member : catalog_.rules) new_rules_.insert(member.rule->options().name);
  for (std::size_t left = in.count(); left > 0; --left) {
    const auto known = catalog_.rules_by_id.find(Catalog::read_id(in));
    const EventTime blind_until = in.time();
    if (known != catalog_.rules_by_id.end()) {
      plan_->blind_until[known->second] = blind_until;
      new_rules_.erase(rule(known->second).options().name);
    }
    // The states of a rule that has gone must leave the checkpoint too, or they would be back with the rule.
    have_rules_changed_ = have_rules_changed_ || known == catalog_.rules_by_id.end();
  }
  for (std::size_t left = in.count(); left > 0; --left) {
    const auto group = std::ranges::find(catalog_.groups, Catalog::read_id(in), &Catalog::Group::id);
    StateReader census{in.text()};
    if (group != catalog_.groups.end()) group->classifier->census().restore(census);
  }
  if (plan_->diagnosed) catalog_.rules[*plan_->diagnosed].rule->stop_diagnosing();
}

void RuleSet::name_new_rules(Output& out) {
  constexpr std::size_t kMostNamed = 5;
  const std::set<std::string> names = std::exchange(new_rules_, {});
  for (const std::string& name : names | std::views::take(kMostNamed))
    out.warn(in_rule(name, "it is new or has changed, so it has started without partial matches"));
  if (names.size() > kMostNamed) out.warn(fmt::format("that holds for {} rules in all", names.size()));
}

void RuleSet::absorb(KeyedLogic& replica) {
  auto& other = dynamic_cast<RuleSet&>(replica);
  for (std::size_t index = 0; index < catalog_.rules.size(); ++index)
    catalog_.rules[index].rule->absorb(*other.catalog_.rules[index].rule);
  for (std::size_t group = 0; group < catalog_.groups.size(); ++group) {
    catalog_.groups[group].classifier->census().absorb(other.catalog_.groups[group].classifier->census());
  }
  untyped_ += std::exchange(other.untyped_, 0);
  raise_to(newest_, other.newest_);
  raise_to(latest_, other.latest_);
}

void RuleSet::on_late(const Event& event, Duration behind, Output& out) {
  if (!plan_->diagnosed) return;
  Catalog::Member& member = catalog_.rules[*plan_->diagnosed];
  member.rule->on_late(event, behind, *member.group->classifier, out);
}

void RuleSet::on_live_check(Duration since_first_event, Output& out) {
  name_new_rules(out);
  for (Catalog::Group& group : catalog_.groups) group.classifier->census().check_live(since_first_event, out);
  for (Catalog::Member& member : catalog_.rules) member.rule->warn_of_ties(out);
}

// It is usual for many rules to find nothing, so only likely mistakes are pointed out.
void RuleSet::on_end(Ending ending, std::size_t /*keys*/, Output& out) {
  name_new_rules(out);
  for (Catalog::Member& member : catalog_.rules) member.rule->warn_of_ties(out);
  if (ending != Ending::kCut) totals().warn_of_left_out(ending, out);
}

void RuleSet::give_hints(Output& out) {
  for (Catalog::Group& group : catalog_.groups) group.classifier->census().warn_of_misspellings(out);
  if (!plan_->diagnosed) return;
  const Catalog::Member& member = catalog_.rules[*plan_->diagnosed];
  member.group->classifier->census().warn_of_missing(out, member.rule->type_names());
  member.rule->on_end(member.group->classifier->census(), out);
}

Rule::Counters RuleSet::totals() const {
  Rule::Counters total;
  for (const Catalog::Member& member : catalog_.rules) total.add(member.rule->counters());
  return total;
}

void RuleSet::report(Stats& stats, std::size_t keys, std::size_t waiting_events) const {
  totals().report(stats);
  stats.add("untyped", untyped_);
  stats.add("contexts", keys);
  stats.add("buffered", waiting_events);
  Stats by_rule;
  for (const Catalog::Member& member : catalog_.rules) {
    Stats own;
    member.rule->counters().report(own);
    by_rule.add_raw(member.rule->options().name, own.json());
  }
  stats.add_raw("rules", by_rule.json());
}

}  // namespace ep::detect
