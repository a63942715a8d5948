#include "operators/dedupe/dedupe.hpp"

#include <algorithm>

#include "sql/value/key.hpp"

namespace ep::operators {
namespace {

// ROW(a, b) and ARRAY[a, b] are other ways to write a key of two parts. An event's own array is one value.
bool lacks_part(Value key) {
  if (key.type() == Type::kArray) return std::ranges::any_of(key.elements(), lacks_part);
  if (has_entries(key.type())) return std::ranges::any_of(key.entries(), lacks_part, &Entry::value);
  return key.is_null();
}

}  // namespace

Dedupe::Dedupe(const Options& options, const sql::Language& language)
    : options_(options), key_(sql::Compiler{language, projection_}, "--key", options.keys) {
  if (options.renew && !options.within) throw UsageError{"--renew needs --within"};
}

Needs Dedupe::needs() const {
  return {.untimed = options_.within ? Needs::Untimed::kRefused : Needs::Untimed::kAccepted,
          .idle = options_.idle};
}

json::Usage Dedupe::carries(const json::Usage& of_results) const {
  return options_.keys.empty() ? json::Usage::whole() : of_results;
}

void Dedupe::route(const Event& event, Router& router) { write_event(router.send(key_of(event)), event); }

// Empty for a key with a NULL. Such events only pass through the engine to keep their place in the order.
std::string_view Dedupe::key_of(const Event& event) {
  if (!options_.keys.empty()) {
    const std::string_view key = key_.evaluate(event);
    return std::ranges::any_of(key_.values(), lacks_part) ? "" : key;
  }
  arena_.reset();
  whole_event_.clear();
  append_key(whole_event_, Value::json(event.object), arena_, KeyForm::kTyped);
  return whole_event_.view();
}

void Dedupe::on_arrival(StateReader& payload, State& state, Step& step) {
  const bool is_duplicate = std::exchange(state.is_seen, true);
  if (!is_duplicate) {
    step.emit(read_event(payload));
  } else {
    ++duplicates_;
    if (options_.duplicates) step.emit(read_event(payload), *options_.duplicates);
  }
  if (step.key().empty()) return step.forget();
  if (options_.within && (!is_duplicate || options_.renew)) step.set_timer(step.time() + *options_.within);
}

void Dedupe::absorb(KeyedLogic& replica) {
  duplicates_ += std::exchange(static_cast<Dedupe&>(replica).duplicates_, 0);
}

void Dedupe::report(Stats& stats, std::size_t keys, std::size_t /*waiting_events*/) const {
  stats.add("duplicates", duplicates_);
  stats.add("keys", keys);
}

std::string Dedupe::advice_on_size() const {
  return options_.within ? "Use a shorter --within" : "Without --within, no key is ever forgotten";
}

}  // namespace ep::operators
