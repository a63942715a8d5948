// Sends an event to its keys, for all rules at once. A payload holds:
//  - the id of the group if the event stands between others for all its rules, or else 0;
//  - the id of each type that a rule listens to, with the conditions that the event may meet;
//  - the *content*: the spelling of the key and, if they read any of the event, the properties that rules
//  read;
//  - for each rule that has read it here: its id, a flag that is false if it rejected the event, and else its
//    Payload.
#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "operators/detect/rules/rule_set.hpp"

namespace ep::detect {
namespace {

// One event that is further ahead of the one before it is taken to have a wrong time.
constexpr Duration kPlausibleLeap = std::chrono::hours{1};

}  // namespace

[[gnu::flatten]] void RuleSet::route(const Event& event, Router& router) {
  raise_to(newest_, std::min(*event.time, std::exchange(previous_, *event.time) + kPlausibleLeap));
  raise_to(latest_, *event.time);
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
  types_.clear();
  bool has_readers = !group.reading_every_event.empty();
  for (const types::TypeId own : role.types) {
    const Catalog::Type& type = catalog_.types[group.types[own]];
    has_readers = has_readers || !type.readers.empty();
    if (type.adjacency_window) raise_to(adjacency_matters_until_, *event.time + *type.adjacency_window);
    const ConditionBits met = type.screen.test(event, router);
    if ((met & type.taken).any()) types_.push_back({group.types[own], met});
  }
  StateWriter* const out =
      group.minds_adjacency || !types_.empty() ? &begin_payload(group, role, event, router) : nullptr;
  if (has_readers) return send_to_readers(group, role, event, router, out);
  if (out != nullptr && types_.empty()) router.mark_passive();
}

StateWriter& RuleSet::begin_payload(const Catalog::Group& group, const types::Role& role, const Event& event,
                                    Router& router) {
  StateWriter& out = router.send(role.key);
  Catalog::write_id(out,
                    group.minds_adjacency && !group.classifier->is_typed_only_by_stream() ? group.id : 0);
  out.number(types_.size());
  auto content = Catalog::Content::kNothing;
  for (const TypedAs& typed : types_) {
    write_typed(typed, out);
    content = std::max(content, catalog_.types[typed.type].content);
  }
  types_.empty() ? out.text({}) : write_content(content, role, event, out);
  return out;
}

// `out` is null if the payload has not been begun.
[[gnu::noinline]] void RuleSet::send_to_readers(const Catalog::Group& group, const types::Role& role,
                                                const Event& event, Router& router, StateWriter* out) {
  readers_ = group.reading_every_event;
  for (const types::TypeId own : role.types) {
    const std::vector<RuleIndex>& readers = catalog_.types[group.types[own]].readers;
    readers_.insert(readers_.end(), readers.begin(), readers.end());
  }
  std::ranges::sort(readers_);
  readers_.erase(std::unique(readers_.begin(), readers_.end()), readers_.end());
  for (const RuleIndex index : readers_) {
    const Catalog::Member& member = catalog_.rules[index];
    TermSet typed = 0;
    for (const types::TypeId type : role.types) typed |= member.terms_of(group.types[type]);
    if (typed == 0 && group.classifier->is_typed_only_by_stream()) continue;
    const Payload* payload = nullptr;
    try {
      payload = member.rule->make_payload(event, role, typed);
      if (payload == nullptr) continue;
    } catch (const RecordError& error) {
      router.reject(in_rule(member.rule->options().name, error.what()));
    }
    if (out == nullptr) out = &begin_payload(group, role, event, router);
    Catalog::write_id(*out, member.id);
    out->flag(payload != nullptr);
    if (payload != nullptr) payload->save(*out);
  }
}

void RuleSet::write_content(Catalog::Content content, const types::Role& role, const Event& event,
                            StateWriter& out) {
  written_.buffer().clear();
  written_.text(role.spelling);
  // Picking the properties out of a short event takes longer than copying it, and saves little memory.
  constexpr std::size_t kShortEvent = 128;
  if (content == Catalog::Content::kProperties && event.object.size() <= kShortEvent) {
    content = Catalog::Content::kWholeEvent;
  }
  Event kept = event;
  kept.time.reset();  // The rank of the arrival has it.
  if (content == Catalog::Content::kProperties) {
    reduced_.clear();
    for (const auto& [slot, name] : members_) {
      if ((*event.fields)[slot].empty()) continue;
      reduced_.append(name);
      reduced_.append((*event.fields)[slot]);
    }
    if (reduced_.empty()) reduced_.push_back(',');
    *reduced_.data() = '{';
    reduced_.push_back('}');
    kept.object = reduced_.view();
  }
  if (content != Catalog::Content::kNothing) write_event(written_, kept);
  out.text(written_.bytes());
}

void RuleSet::write_typed(const TypedAs& typed, StateWriter& out) const {
  Catalog::write_id(out, catalog_.types[typed.type].id);
  const auto bytes = std::bit_cast<std::array<char, sizeof typed.met>>(typed.met);
  out.text({bytes.data(), bytes.size()});
}

std::optional<TypedAs> RuleSet::read_typed(StateReader& in) const {
  const auto known = catalog_.types_by_id.find(Catalog::read_id(in));
  std::array<char, sizeof(ConditionBits)> bytes{};
  if (in.text().copy(bytes.data(), bytes.size()) != bytes.size()) StateReader::fail();
  if (known == catalog_.types_by_id.end()) return std::nullopt;
  return TypedAs{known->second, std::bit_cast<ConditionBits>(bytes)};
}

}  // namespace ep::detect
