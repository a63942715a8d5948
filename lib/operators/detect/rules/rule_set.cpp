#include "operators/detect/rules/rule_set.hpp"

#include <algorithm>
#include <utility>

#include "core/json/text.hpp"

namespace ep::detect {
namespace {

// Among more recent events than this, it is quicker to wake a rule than to look for what it requires.
constexpr std::size_t kMostSearchedEvents = 128;

}  // namespace

RuleSet::RuleSet(const sql::Language& language, std::shared_ptr<Plan> plan, Needs::Idle idle)
    : Detector(idle),
      plan_(std::move(plan)),
      catalog_(language, plan_->rules, plan_->diagnosed),
      last_arrivals_(catalog_.rules.size()) {
  const std::vector<json::Projection::Node>& nodes = catalog_.projection.nodes();
  for (const json::Slot slot : nodes.front().children) {
    Buffer name;
    name.append("{0");  // So that a comma is written.
    json::append_key(name, nodes[slot].name);
    members_.emplace_back(slot, name.view().substr(2));
  }
}

json::Usage RuleSet::carries(const json::Usage& /*of_results*/) const {
  json::Usage usage;
  for (const Catalog::Member& member : catalog_.rules) usage.add(member.rule->carries());
  return usage;
}

// An event that only stands between others matters only to a key that has had one of those.
[[gnu::flatten]] bool RuleSet::opens_key(StateReader payload) const {
  Catalog::read_id(payload);
  if (payload.count() > 0) return true;
  payload.text();
  return !payload.at_end();
}

[[gnu::flatten]] void RuleSet::on_arrival(StateReader& payload, RuleStates& states, Step& step) {
  const EventTime timer = states.next_deadline();
  raise_to(newest_, step.time());
  ++arrivals_;
  const Catalog::Id group = Catalog::read_id(payload);
  types_.clear();
  for (std::size_t left = payload.count(); left > 0; --left) {
    if (const std::optional<TypedAs> typed = read_typed(payload)) types_.push_back(*typed);
  }
  content_ = payload.text();
  const TypeFilter earlier = states.recent.types();
  remember_arrival(group, earlier, states, step);
  if (!payload.at_end()) step_readers(payload, states, step);
  for (const TypedAs& typed : types_) {
    const Catalog::Type& type = catalog_.types[typed.type];
    if (states.active || (typed.met & type.starts_alone).any() || earlier.may_include_any(type.predecessors))
      step_listeners(typed, states, step);
  }
  if (states.active) break_adjacency(group, states, step);
  finish_step(states, timer, step);
}

// `timer` is the key's timer so far, or kEndOfTime.
void RuleSet::finish_step(RuleStates& states, EventTime timer, Step& step) {
  constexpr std::size_t kMostSpares = 16;
  if (!states.empty()) {
    if (states.next_deadline() < timer) step.set_timer(states.next_deadline());
    return;
  }
  if (states.recent.has_memory() && states.recent.is_small() && spare_recent_.size() < kMostSpares) {
    spare_recent_.push_back(std::move(states.recent));
  }
  step.forget();
}

// `earlier` are the types of the events that the key has kept so far.
void RuleSet::remember_arrival(Catalog::Id group, TypeFilter earlier, RuleStates& states, const Step& step) {
  if (!types_.empty() && !states.recent.has_memory() && !spare_recent_.empty()) {
    states.recent = std::move(spare_recent_.back());
    spare_recent_.pop_back();
  }
  for (const TypedAs& typed : types_) states.recent.add(step.rank(), typed, content_, catalog_);
  if (group == 0 || states.recent.empty()) return;
  const auto any_event = catalog_.types_by_id.find(group);
  if (any_event == catalog_.types_by_id.end() ||
      !earlier.may_include_any(catalog_.types[any_event->second].predecessors)) {
    return;
  }
  // Of several events in a row that only stand between others, the first says all.
  const auto last = states.recent.entries().rbegin();
  const bool is_repeat = last->typed.type == any_event->second &&
                         (states.recent.size() == 1 || std::next(last)->rank != last->rank);
  if (!is_repeat) states.recent.add(step.rank(), {any_event->second, ConditionBits{}.set()}, {}, catalog_);
}

[[gnu::noinline]] void RuleSet::step_readers(StateReader& payload, RuleStates& states, Step& step) {
  while (!payload.at_end()) {
    const auto known = catalog_.rules_by_id.find(Catalog::read_id(payload));
    const bool takes_part = payload.flag();
    if (takes_part) read_payload_.restore(payload);
    if (known == catalog_.rules_by_id.end()) continue;
    last_arrivals_[known->second] = arrivals_;
    if (takes_part) step_rule(known->second, [&] { return &read_payload_; }, states, step);
  }
}

[[gnu::noinline]] void RuleSet::step_listeners(const TypedAs& typed, RuleStates& states, Step& step) {
  for (const Catalog::Listener& listener : catalog_.types[typed.type].listeners) {
    const bool may_start = states.recent.types().may_include(listener.required) &&
                           (typed.met & listener.starts).any() &&
                           states.recent.size() >= listener.least_events;
    if (!may_start && (!states.active || (typed.met & listener.takes).none())) continue;
    const Catalog::Member& member = catalog_.rules[listener.rule];
    if (states.find(listener.rule) == nullptr &&
        !(may_start && has_requirements(member, states, step.time())))
      continue;
    if (std::exchange(last_arrivals_[listener.rule], arrivals_) == arrivals_) continue;
    TermSet terms = 0;
    for (const TypedAs& any : types_) terms |= member.terms_of(any.type);
    step_rule(
        listener.rule, [&] { return make_payload(*member.rule, terms, content_, step.time(), step); }, states,
        step);
  }
}

// Shows the event to the other rules of its group whose partial matches it may interrupt.
[[gnu::noinline]] void RuleSet::break_adjacency(Catalog::Id group, RuleStates& states, Step& step) {
  for (const RuleIndex index : states.active->minding_adjacency) {
    if (last_arrivals_[index] == arrivals_ || catalog_.rules[index].group->id != group) continue;
    if (!states.find(index)->state.empty()) step_rule(index, [&] { return &no_terms_; }, states, step);
  }
}

bool RuleSet::has_requirements(const Catalog::Member& member, const RuleStates& states, EventTime now) {
  if (states.recent.size() > kMostSearchedEvents) return true;
  return std::ranges::all_of(member.requirements, [&](const Catalog::Requirement& required) {
    const auto fits = [&](const RecentEvents::Entry& event) {
      return event.typed.type == required.type && event.typed.met[required.bit] &&
             now - event.rank.time <= member.within;
    };
    return std::cmp_greater_equal(std::ranges::count_if(states.recent.entries(), fits), required.count);
  });
}

// Null if the rule has no use for the event. It dies at the rule's next use.
Payload* RuleSet::make_payload(Rule& rule, TermSet typed, std::string_view content, EventTime time,
                               const Step& step) {
  StateReader in{content};
  const types::Role role{.key = step.key(), .spelling = in.text()};
  try {
    if ((typed & rule.terms_with_content()) == 0) return rule.make_payload({}, role, typed);
    // The event has no properties if it came before the rule was added.
    if (in.at_end()) return nullptr;
    Event event = read_event(in);
    event.time = time;
    catalog_.projection.scan(event.object, fields_);
    event.fields = &fields_;
    catalog_.expressions.begin_event();
    return rule.make_payload(event, role, typed);
  } catch (const RecordError&) {
    return nullptr;  // The Screen has rejected it.
  }
}

// The payload is made once the rule has caught up, because that uses the same memory.
template <typename MakePayload>
void RuleSet::step_rule(RuleIndex index, const MakePayload& payload_of_event, RuleStates& states,
                        Step& step) {
  if (step.time() <= plan_->blind_until[index]) return;
  const Catalog::Member& member = catalog_.rules[index];
  ActiveRules::Entry* const known = states.find(index);
  ActiveRules::Entry added;
  ActiveRules::Entry& entry = known != nullptr ? *known : added;
  if (!entry.state.empty()) --states.active->live;
  if (known == nullptr && member.can_wait) catch_up(index, entry.state, states, step);
  if (Payload* const payload = payload_of_event()) member.rule->on_arrival(*payload, entry.state, step);
  if (member.can_wait) entry.until = step.time() + member.within;
  if (known != nullptr) {
    states.active->live += entry.state.empty() ? 0 : 1;
  } else if (member.can_wait || !entry.state.empty()) {
    activate(index, std::move(added), states);
  }
}

// Shows a rule the events of its window that came before this one. They complete no match, or it would not
// have waited until now.
void RuleSet::catch_up(RuleIndex index, KeyState& state, const RuleStates& states, Step& step) {
  const Catalog::Member& member = catalog_.rules[index];
  const EventTime from = std::max(step.time() - member.within, plan_->blind_until[index] + Duration{1});
  const std::span<const RecentEvents::Entry> recent = states.recent.entries();
  auto event = std::ranges::partition_point(recent, [&](const auto& old) { return old.rank.time < from; });
  while (event != recent.end() && event->rank != step.rank()) {
    const RecentEvents::Entry& first = *event;
    TermSet typed = 0;
    bool stands_between = false;
    for (; event != recent.end() && event->rank == first.rank; ++event) {
      typed |= member.terms_of(event->typed.type);
      stands_between = stands_between || event->typed.type == member.group->any_event;
    }
    Payload* payload = stands_between && member.rule->minds_adjacency() ? &no_terms_ : nullptr;
    if (typed != 0)
      payload = make_payload(*member.rule, typed, states.recent.content_of(first), first.rank.time, step);
    if (payload != nullptr) member.rule->catch_up(*payload, first.rank, state, step);
  }
}

void RuleSet::activate(RuleIndex index, ActiveRules::Entry entry, RuleStates& states) {
  if (!states.active) states.active = std::make_unique<ActiveRules>();
  ActiveRules& active = *states.active;
  active.deadlines.emplace(deadline_of(index, entry), index);
  active.live += entry.state.empty() ? 0 : 1;
  active.entries.emplace(index, std::move(entry));
  if (rule(index).minds_adjacency()) active.minding_adjacency.push_back(index);
}

EventTime RuleSet::deadline_of(RuleIndex index, const ActiveRules::Entry& entry) const {
  return entry.state.empty() ? entry.until : rule(index).matcher().next_deadline(entry.state);
}

[[gnu::flatten]] void RuleSet::on_timer(RuleStates& states, Step& step) {
  if (states.active) expire_rules(states, step);
  if (states.recent.deadline() <= step.time()) states.recent.drop_before(step.time() + Duration{1}, catalog_);
  finish_step(states, kEndOfTime, step);
}

[[gnu::noinline]] void RuleSet::expire_rules(RuleStates& states, Step& step) {
  ActiveRules& active = *states.active;
  while (!active.deadlines.empty() && active.deadlines.top().first <= step.time()) {
    const RuleIndex index = active.deadlines.top().second;
    active.deadlines.pop();
    ActiveRules::Entry& entry = *states.find(index);
    if (!entry.state.empty()) {
      catalog_.rules[index].rule->on_timer(entry.state, step);
      active.live -= entry.state.empty() ? 1 : 0;
    }
    if (const EventTime next = deadline_of(index, entry); next > step.time()) {
      active.deadlines.emplace(next, index);
      continue;
    }
    active.entries.erase(index);
    std::erase(active.minding_adjacency, index);
  }
  if (active.entries.empty()) states.active.reset();
}

}  // namespace ep::detect
