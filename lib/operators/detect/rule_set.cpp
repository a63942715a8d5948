#include "operators/detect/rule_set.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/base/hash.hpp"
#include "operators/detect/pattern/explain.hpp"

namespace ep::detect {
namespace {

// One event that is further ahead of the one before it is taken to have a wrong time.
constexpr Duration kPlausibleLeap = std::chrono::hours{1};

void describe(StateWriter& out, const std::vector<types::Named>& list) {
  out.number(list.size());
  for (const auto& [name, expression] : list) {
    out.text(name);
    out.text(expression);
  }
}

// With --key-for, the keys of an event depend on which types are wanted.
std::uint64_t identify_group(const Rule& rule) {
  const types::Options& options = rule.options().types;
  StateWriter out;
  out.text(options.type.value_or(""));
  describe(out, options.definitions);
  describe(out, options.keys_for);
  out.number(options.keys.size());
  for (const std::string& key : options.keys) out.text(key);
  if (!options.keys_for.empty()) {
    for (const std::string& type : rule.type_names()) out.text(type);
  }
  return hash_bytes(out.bytes());
}

std::uint64_t identify_rule(const Rule& rule) {
  const RuleOptions& options = rule.options();
  StateWriter out;
  out.text(options.name);
  out.text(pattern::grouped(rule.pattern()));
  out.integer(options.within->count());
  out.number(identify_group(rule));
  describe(out, options.select);
  out.flag(options.events);
  out.number(static_cast<std::uint64_t>(rule.after_match()));
  return hash_bytes(out.bytes());
}

}  // namespace

void RuleSet::write_id(StateWriter& out, Id id) { out.text({reinterpret_cast<const char*>(&id), sizeof id}); }

RuleSet::Id RuleSet::read_id(StateReader& in) {
  const std::string_view bytes = in.text();
  Id id = 0;
  if (bytes.size() != sizeof id) StateReader::fail();
  std::memcpy(&id, bytes.data(), sizeof id);
  return id;
}

RuleSet::RuleSet(const sql::Language& language, std::shared_ptr<Plan> plan, Needs::Idle idle)
    : plan_(std::move(plan)), idle_(idle), expressions_(language, projection_) {
  const auto for_each_rule = [&](auto work) {
    for (std::size_t index = 0; index < plan_->rules.size(); ++index) {
      try {
        work(index, plan_->rules[index]);
      } catch (const UsageError& error) {
        plan_->rules[index].fail(error.what());
      }
    }
  };
  for_each_rule([&](std::size_t /*index*/, const RuleEntry& entry) { add_rule(entry); });
  for_each_rule([&](std::size_t index, const RuleEntry& entry) {
    Group& group = *rules_[index].group;
    if (!group.classifier) group.classifier.emplace(group.type_names, entry.options.types, expressions_);
  });
}

void RuleSet::add_rule(const RuleEntry& entry) {
  const auto index = static_cast<RuleIndex>(rules_.size());
  Member& member = rules_.emplace_back(std::make_unique<Rule>(entry.options, index, expressions_));
  Rule& rule = *member.rule;
  if (plan_->diagnosed != index) rule.stop_diagnosing();
  member.id = identify_rule(rule);
  rules_by_id_.emplace(member.id, index);

  const Id group_id = identify_group(rule);
  const auto known = std::ranges::find(groups_, group_id, &Group::id);
  Group& group = known != groups_.end() ? *known : groups_.emplace_back(group_id);
  member.group = &group;
  group.minds_adjacency = group.minds_adjacency || rule.minds_adjacency();
  if (rule.reads_every_event()) group.reading_every_event.push_back(index);
  for (std::size_t own = 0; own < rule.type_names().size(); ++own) {
    const std::string& name = rule.type_names()[own];
    const auto type =
        static_cast<std::size_t>(std::ranges::find(group.type_names, name) - group.type_names.begin());
    if (type == group.type_names.size()) group.type_names.push_back(name);
    group.users.resize(group.type_names.size());
    group.users[type].push_back({index, rule.terms_of(own)});
  }
}

void RuleSet::route(const Event& event, Router& router) {
  raise_to(newest_, std::min(*event.time, std::exchange(previous_, *event.time) + kPlausibleLeap));
  expressions_.begin_event();
  bool is_typed = false;
  // What one rule cannot use is still seen by the others.
  for (Group& group : groups_) {
    try {
      if (!group.classifier->find_types(event)) continue;
      is_typed = true;
      route(group, event, router);
    } catch (const RecordError& error) {
      is_typed = true;
      router.reject(error.what());
    }
  }
  is_typed ? router.report_late_after(*event.time) : void(++untyped_);
}

void RuleSet::route(Group& group, const Event& event, Router& router) {
  const bool is_wanted = group.classifier->has_wanted_type();
  if (!is_wanted && !group.minds_adjacency && group.reading_every_event.empty()) return;
  const std::span<const types::Role> roles = group.classifier->roles(event);
  for (const types::Role& role : roles) {
    if (role.null_part == nullptr) continue;
    // Other rules are about other events, which need not have this key.
    if (is_wanted) role.require_key();
    return;
  }
  for (const types::Role& role : roles) send(group, role, event, router);
}

// A payload is the group's id, and then the id and the Payload of each rule. The group's id is 0 unless the
// event stands between others for all its rules. A flag before a Payload is false for a rule that rejected
// the event.
void RuleSet::send(Group& group, const types::Role& role, const Event& event, Router& router) {
  const bool is_for_all = !group.classifier->is_typed_only_by_stream();
  StateWriter* out = nullptr;
  const auto begin = [&] {
    if (out == nullptr)
      write_id(*(out = &router.send(role.key)), is_for_all && group.minds_adjacency ? group.id : 0);
  };
  if (group.minds_adjacency) begin();

  concerned_.clear();
  for (const types::TypeId type : role.types) {
    for (const auto& [index, terms] : group.users[type]) {
      if (std::exchange(rules_[index].typed, rules_[index].typed | terms) == 0) concerned_.push_back(index);
    }
  }
  for (const RuleIndex index : group.reading_every_event) {
    if (is_for_all && rules_[index].typed == 0) concerned_.push_back(index);
  }
  for (const RuleIndex index : concerned_) {
    Member& member = rules_[index];
    const TermSet typed = std::exchange(member.typed, 0);
    const Payload* payload = nullptr;
    try {
      payload = member.rule->make_payload(event, role, typed);
      if (payload == nullptr) continue;
    } catch (const RecordError& error) {
      router.reject(in_rule(member.rule->options().name, error.what()));
    }
    begin();
    write_id(*out, member.id);
    out->flag(payload != nullptr);
    if (payload != nullptr) payload->save(*out);
  }
}

void RuleSet::on_arrival(StateReader& payload, RuleStates& states, Step& step) {
  const EventTime timer = states.deadlines.empty() ? kEndOfTime : states.deadlines.top().first;
  ++arrivals_;
  const Id group = read_id(payload);
  while (!payload.at_end()) {
    const auto known = rules_by_id_.find(read_id(payload));
    const bool takes_part = payload.flag();
    if (takes_part) payload_.restore(payload);
    if (known == rules_by_id_.end()) continue;
    rules_[known->second].last_arrival = arrivals_;
    if (takes_part && step.time() > plan_->blind_until[known->second]) step_rule(known->second, states, step);
  }
  if (group != 0) {
    payload_.terms = 0;
    payload_.has_origin = false;
    for (const RuleIndex index : states.minding_adjacency) {
      if (rules_[index].last_arrival != arrivals_ && rules_[index].group->id == group)
        step_rule(index, states, step);
    }
  }
  if (states.live == 0) return step.forget();
  if (states.deadlines.top().first < timer) step.set_timer(states.deadlines.top().first);
}

inline void RuleSet::step_rule(RuleIndex index, RuleStates& states, Step& step) {
  Rule& rule = *rules_[index].rule;
  if (const auto known = states.by_rule.find(index); known != states.by_rule.end()) {
    KeyState& state = known.value();
    states.live -= state.empty() ? 0 : 1;
    rule.on_arrival(payload_, state, step);
    states.live += state.empty() ? 0 : 1;
    return;
  }
  KeyState state;
  rule.on_arrival(payload_, state, step);
  if (!state.empty()) add_state(index, std::move(state), states);
}

void RuleSet::add_state(RuleIndex index, KeyState state, RuleStates& states) {
  const Rule& rule = *rules_[index].rule;
  states.deadlines.emplace(rule.matcher().next_deadline(state), index);
  states.by_rule.emplace(index, std::move(state));
  if (rule.minds_adjacency()) states.minding_adjacency.push_back(index);
  ++states.live;
}

void RuleSet::on_timer(RuleStates& states, Step& step) {
  while (!states.deadlines.empty() && states.deadlines.top().first <= step.time()) {
    const RuleIndex index = states.deadlines.top().second;
    states.deadlines.pop();
    Rule& rule = *rules_[index].rule;
    const auto entry = states.by_rule.find(index);
    KeyState& state = entry.value();
    if (!state.empty()) {
      rule.on_timer(state, step);
      states.live -= state.empty() ? 1 : 0;
    }
    if (!state.empty()) {
      states.deadlines.emplace(rule.matcher().next_deadline(state), index);
      continue;
    }
    states.by_rule.erase(entry);
    if (rule.minds_adjacency()) std::erase(states.minding_adjacency, index);
  }
  states.live == 0 ? step.forget() : step.set_timer(states.deadlines.top().first);
}

}  // namespace ep::detect
