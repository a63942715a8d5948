#include "operators/detect/rules/rule_set.hpp"

#include <algorithm>
#include <utility>

namespace ep::detect {

RuleSet::RuleSet(const sql::Language& language, std::shared_ptr<Plan> plan, Needs::Idle idle)
    : plan_(std::move(plan)),
      idle_(idle),
      catalog_(language, plan_->rules, plan_->diagnosed),
      last_arrivals_(catalog_.rules.size()) {}

void RuleSet::on_arrival(StateReader& payload, RuleStates& states, Step& step) {
  const EventTime timer = states.next_deadline();
  raise_to(newest_, step.time());
  ++arrivals_;
  const Catalog::Id group = Catalog::read_id(payload);
  read_types(payload, states, step);
  step_readers(payload, states, step);
  step_listeners(states, step);
  bare_payload_.terms = 0;
  for (const RuleIndex index : states.minding_adjacency) {
    if (last_arrivals_[index] != arrivals_ && catalog_.rules[index].group->id == group) {
      step_rule(index, bare_payload_, states, step);
    }
  }
  if (states.empty()) return step.forget();
  if (states.next_deadline() < timer) step.set_timer(states.next_deadline());
}

void RuleSet::read_types(StateReader& payload, RuleStates& states, const Step& step) {
  bare_payload_.spelling.restore(payload);
  types_.clear();
  for (std::size_t left = payload.count(); left > 0; --left) {
    const auto known = catalog_.types_by_id.find(Catalog::read_id(payload));
    if (known == catalog_.types_by_id.end()) continue;
    types_.push_back(known->second);
    remember({step.rank(), known->second, bare_payload_.spelling}, states);
  }
}

void RuleSet::step_readers(StateReader& payload, RuleStates& states, Step& step) {
  while (!payload.at_end()) {
    const auto known = catalog_.rules_by_id.find(Catalog::read_id(payload));
    const bool takes_part = payload.flag();
    if (takes_part) read_payload_.restore(payload);
    if (known == catalog_.rules_by_id.end()) continue;
    last_arrivals_[known->second] = arrivals_;
    if (takes_part) step_rule(known->second, read_payload_, states, step);
  }
}

void RuleSet::step_listeners(RuleStates& states, Step& step) {
  for (const TypeIndex type : types_) {
    for (const Catalog::Listener& listener : catalog_.types[type].listeners) {
      const bool is_due = listener.may_start && states.recent_types.may_include(listener.required);
      if (!is_due && (states.active.empty() || !states.active.contains(listener.rule))) continue;
      if (std::exchange(last_arrivals_[listener.rule], arrivals_) == arrivals_) continue;
      bare_payload_.terms = 0;
      for (const TypeIndex any : types_) bare_payload_.terms |= catalog_.rules[listener.rule].terms_of(any);
      step_rule(listener.rule, bare_payload_, states, step);
    }
  }
}

void RuleSet::step_rule(RuleIndex index, Payload& payload, RuleStates& states, Step& step) {
  if (step.time() <= plan_->blind_until[index]) return;
  const Catalog::Member& member = catalog_.rules[index];
  const auto take_step = [&](RuleStates::Active& active) {
    member.rule->on_arrival(payload, active.state, step);
    if (member.can_wait) active.until = step.time() + *member.rule->options().within;
  };
  if (const auto known = states.active.find(index); known != states.active.end()) {
    states.live -= known->second.state.empty() ? 0 : 1;
    take_step(known.value());
    states.live += known->second.state.empty() ? 0 : 1;
    return;
  }
  RuleStates::Active active;
  if (member.can_wait) catch_up(index, active.state, states, step);
  take_step(active);
  if (member.can_wait || !active.state.empty()) activate(index, std::move(active), states);
}

// Shows a rule the events of its window that came before this one. They complete no match, or it would not
// have waited until now.
void RuleSet::catch_up(RuleIndex index, KeyState& state, const RuleStates& states, Step& step) {
  const Catalog::Member& member = catalog_.rules[index];
  const EventTime from =
      std::max(step.time() - *member.rule->options().within, plan_->blind_until[index] + Duration{1});
  auto event =
      std::ranges::partition_point(states.recent, [&](const auto& old) { return old.rank.time < from; });
  pattern::Arrival arrival;
  while (event != states.recent.end() && event->rank != step.rank()) {
    const RuleStates::RecentEvent& first = *event;
    for (arrival.terms = 0; event != states.recent.end() && event->rank == first.rank; ++event) {
      arrival.terms |= member.terms_of(event->type);
    }
    if (arrival.terms == 0) continue;
    arrival.spelling = first.spelling;
    member.rule->catch_up(arrival, first.rank, state, step);
  }
}

void RuleSet::activate(RuleIndex index, RuleStates::Active active, RuleStates& states) {
  states.deadlines.emplace(deadline_of(index, active), index);
  states.live += active.state.empty() ? 0 : 1;
  states.active.emplace(index, std::move(active));
  if (rule(index).minds_adjacency()) states.minding_adjacency.push_back(index);
}

EventTime RuleSet::deadline_of(RuleIndex index, const RuleStates::Active& active) const {
  return active.state.empty() ? active.until : rule(index).matcher().next_deadline(active.state);
}

void RuleSet::remember(RuleStates::RecentEvent event, RuleStates& states) const {
  const std::optional<Duration>& retention = catalog_.types[event.type].retention;
  if (!retention) return;
  if (states.recent.size() == states.recent.capacity()) {
    drop_recent_before(event.rank.time, states);
    states.recent.reserve(2 * states.recent.size());
  }
  if (states.recent.empty()) states.recent_until = event.rank.time + *retention;
  states.recent_types.add(event.type);
  states.recent.push_back(std::move(event));
}

void RuleSet::drop_recent_before(EventTime time, RuleStates& states) const {
  states.recent_types = {};
  EventTime last_needed = kBeginningOfTime;
  std::erase_if(states.recent, [&](const RuleStates::RecentEvent& event) {
    const EventTime needed_until = event.rank.time + *catalog_.types[event.type].retention;
    if (needed_until < time) return true;
    raise_to(last_needed, needed_until);
    states.recent_types.add(event.type);
    return false;
  });
  states.recent_until = states.recent.empty() ? kEndOfTime : last_needed;
}

void RuleSet::on_timer(RuleStates& states, Step& step) {
  while (!states.deadlines.empty() && states.deadlines.top().first <= step.time()) {
    const RuleIndex index = states.deadlines.top().second;
    states.deadlines.pop();
    const auto entry = states.active.find(index);
    RuleStates::Active& active = entry.value();
    if (!active.state.empty()) {
      catalog_.rules[index].rule->on_timer(active.state, step);
      states.live -= active.state.empty() ? 1 : 0;
    }
    if (const EventTime next = deadline_of(index, active); next > step.time()) {
      states.deadlines.emplace(next, index);
      continue;
    }
    states.active.erase(entry);
    std::erase(states.minding_adjacency, index);
  }
  if (states.recent_until <= step.time()) drop_recent_before(step.time() + Duration{1}, states);
  states.empty() ? step.forget() : step.set_timer(states.next_deadline());
}

}  // namespace ep::detect
