// Sends an event to its keys, for all rules at once. A payload holds:
//  - the id of the group if the event stands between others for all its rules, or else 0;
//  - the spelling of the key, and the ids of the event's types;
//  - for each rule that reads more: its id, a flag that is false if it rejected the event, and else its
//  Payload.
#include <algorithm>
#include <utility>

#include "operators/detect/rules/rule_set.hpp"

namespace ep::detect {
namespace {

// One event that is further ahead of the one before it is taken to have a wrong time.
constexpr Duration kPlausibleLeap = std::chrono::hours{1};

}  // namespace

void RuleSet::route(const Event& event, Router& router) {
  raise_to(newest_, std::min(*event.time, std::exchange(previous_, *event.time) + kPlausibleLeap));
  catalog_.expressions.begin_event();
  bool is_typed = false;
  // What one rule cannot use is still seen by the others.
  for (Catalog::Group& group : catalog_.groups) {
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

void RuleSet::route(Catalog::Group& group, const Event& event, Router& router) {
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

void RuleSet::send(Catalog::Group& group, const types::Role& role, const Event& event, Router& router) {
  const bool is_for_all = !group.classifier->is_typed_only_by_stream();
  StateWriter* out = nullptr;
  const auto begin = [&] {
    if (out != nullptr) return;
    out = &router.send(role.key);
    Catalog::write_id(*out, is_for_all && group.minds_adjacency ? group.id : 0);
    spelling_.assign(role.key, role.spelling);
    spelling_.save(*out);
    out->number(role.types.size());
    for (const types::TypeId type : role.types) Catalog::write_id(*out, catalog_.types[group.types[type]].id);
  };
  if (group.minds_adjacency) begin();

  readers_.clear();
  for (const types::TypeId own : role.types) {
    const Catalog::Type& type = catalog_.types[group.types[own]];
    if (!type.listeners.empty()) begin();
    readers_.insert(readers_.end(), type.readers.begin(), type.readers.end());
  }
  if (role.types.size() > 1 || !group.reading_every_event.empty()) {
    readers_.insert(readers_.end(), group.reading_every_event.begin(), group.reading_every_event.end());
    std::ranges::sort(readers_);
    readers_.erase(std::unique(readers_.begin(), readers_.end()), readers_.end());
  }
  for (const RuleIndex index : readers_) {
    const Catalog::Member& member = catalog_.rules[index];
    TermSet typed = 0;
    for (const types::TypeId type : role.types) typed |= member.terms_of(group.types[type]);
    if (typed == 0 && !is_for_all) continue;
    const Payload* payload = nullptr;
    try {
      payload = member.rule->make_payload(event, role, typed);
      if (payload == nullptr) continue;
    } catch (const RecordError& error) {
      router.reject(in_rule(member.rule->options().name, error.what()));
    }
    begin();
    Catalog::write_id(*out, member.id);
    out->flag(payload != nullptr);
    if (payload != nullptr) payload->save(*out);
  }
}

}  // namespace ep::detect
