#include "operators/detect/detect.hpp"

#include <utility>

#include "core/json/validate.hpp"
#include "host/migration/detect.hpp"

namespace ep::detect {

Detect::Detect(const sql::Language& language, const RuleOptions& options, Needs::Idle idle)
    : Detector(idle),
      expressions_(language, projection_),
      rule_(options, 0, expressions_),
      classifier_(rule_.type_names(), options.types, expressions_) {}

[[gnu::flatten]] void Detect::route(const Event& event, Router& router) {
  expressions_.begin_event();
  if (!classifier_.find_types(event)) {
    ++untyped_;
    return;
  }
  router.report_late_after(*event.time);
  for (const types::Role& role : classifier_.roles(event)) {
    role.require_key();
    TermSet typed = 0;
    for (const types::TypeId type : role.types) typed |= rule_.terms_of(type);
    if (const Payload* payload = rule_.make_payload(event, role, typed)) payload->save(router.send(role.key));
  }
}

// A key's deadline never moves back, so its timer is set once and put off when it fires.
void Detect::on_arrival(StateReader& payload, KeyState& state, Step& step) {
  const bool is_new = state.empty();
  payload_.restore(payload);
  rule_.on_arrival(payload_, state, step);
  if (state.empty()) {
    step.forget();
  } else if (is_new) {
    step.set_timer(rule_.matcher().next_deadline(state));
  }
}

void Detect::on_timer(KeyState& state, Step& step) {
  rule_.on_timer(state, step);
  state.empty() ? step.forget() : step.set_timer(rule_.matcher().next_deadline(state));
}

void Detect::tidy(const std::function<void(const StateVisitor&)>& for_each_state) {
  pattern::Matcher& matcher = rule_.matcher();
  if (!matcher.should_shrink()) return;
  matcher.begin_shrinking();
  for_each_state([&](KeyState& state) { matcher.carry_over(state); });
  matcher.end_shrinking();
}

void Detect::absorb(KeyedLogic& replica) {
  auto& other = dynamic_cast<Detect&>(replica);
  rule_.absorb(other.rule_);
  classifier_.census().absorb(other.classifier_.census());
  untyped_ += std::exchange(other.untyped_, 0);
}

void Detect::on_late(const Event& event, Duration behind, Output& out) {
  rule_.on_late(event, behind, classifier_, out);
}

void Detect::on_live_check(Duration since_first_event, Output& out) {
  classifier_.census().check_live(since_first_event, out);
  rule_.warn_of_ties(out);
}

void Detect::on_end(Ending ending, std::size_t /*keys*/, Output& out) {
  rule_.warn_of_ties(out);
  if (ending != Ending::kCut) rule_.counters().warn_of_left_out(ending, out);
}

void Detect::give_hints(Output& out) {
  classifier_.census().warn_of_missing(out);
  rule_.on_end(classifier_.census(), out);
}

void Detect::report(Stats& stats, std::size_t keys, std::size_t waiting_events) const {
  rule_.counters().report(stats);
  stats.add("untyped", untyped_);
  stats.add("contexts", keys);
  stats.add("buffered", waiting_events);
}

void Detect::restore(StateReader& in) {
  classifier_.census().restore(in);
  rule_.stop_diagnosing();
}

migration::Migration migration_for(const Rule& rule) {
  migration::DetectCommand command{.within = *rule.options().within};
  for (const pattern::Term& term : rule.pattern().terms) command.term_types.push_back(term.type);
  command.encode_key = [parts = rule.key_parts()](std::string_view json, StateWriter& saved_spelling) {
    if (json::validate(json, json::kDeepestAllowed)) StateReader::fail();
    const std::string key = types::key_of(json, parts);
    pattern::KeySpelling spelling;
    spelling.assign(key, json);
    spelling.save(saved_spelling);
    return key;
  };
  return migration::detect(command);
}

}  // namespace ep::detect
