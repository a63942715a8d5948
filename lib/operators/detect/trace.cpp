#include "operators/detect/trace.hpp"

#include <fmt/format.h>

#include "core/base/text.hpp"
#include "core/json/text.hpp"
#include "core/json/validate.hpp"
#include "core/time/rfc3339.hpp"
#include "operators/detect/pattern/explain.hpp"

namespace ep::detect {
namespace {

using calendar::format_rfc3339;

constexpr std::size_t kExcerptSize = 120;

std::string as_json(std::string_view text) {
  return json::validate(text) ? json::quote(text) : std::string{trim(text)};
}

std::string key_as_json(std::string_view text, std::size_t parts) {
  std::string json = parts == 0 ? "null" : as_json(text);
  if (parts <= 1 || json.starts_with('[')) return json;
  json = "[";
  for (std::size_t part = 1; part < parts; ++part) {  // The last part may have commas of its own.
    const std::size_t comma = text.find(',');
    if (comma == std::string_view::npos) break;
    json += as_json(text.substr(0, comma)) + ',';
    text.remove_prefix(comma + 1);
  }
  return json + as_json(text) + ']';
}

}  // namespace

Trace::Trace(std::string_view key, std::size_t key_parts, const pattern::Pattern& pattern,
             const pattern::Automaton& automaton, Duration within)
    : spelling_(key_as_json(key, key_parts)),
      key_(types::key_of(spelling_, key_parts)),
      pattern_(pattern),
      automaton_(automaton),
      within_(within) {}

void Trace::write(std::string_view line) {
  has_written_ = true;
  awaits_effect_ = false;
  step_->warn(fmt::format("trace: {}", line));
}

void Trace::begin(Step& step, const Payload* event) {
  step_ = &step;
  if (event == nullptr) return;
  // An event that was waiting in a checkpoint has no origin if the earlier run did not trace it.
  const pattern::TermSet typed = (event->has_origin ? event->typed : event->terms) & pattern_.all_terms();
  std::string role = typed == 0 ? "(not in the pattern)" : list_types(pattern_, typed);
  if (typed != 0 && event->terms == 0) role += " (fails its condition)";
  write(fmt::format("{} {} {}", format_rfc3339(step.time()), role,
                    event->has_origin ? excerpt(event->origin.view().object, kExcerptSize) : "{}"));
  awaits_effect_ = true;
  terms_ = event->terms;
  met_ = unmet_ = 0;
}

void Trace::end() {
  if (!awaits_effect_) return;
  unmet_ &= ~met_;
  if (unmet_ == 0) return write("  changed nothing");
  write(fmt::format("  changed nothing: it fails the condition in {}",
                    excerpt(pattern_.text_at(pattern_.terms[pattern::first_of(unmet_)].span), kExcerptSize)));
}

void Trace::on_step(const pattern::Context& context, const pattern::Run& run, pattern::TermSet terms,
                    const pattern::Transition& transition) {
  unmet_ |= terms_ & automaton_.awaited(run.state) & ~terms;
  met_ |= terms;
  const bool completes = transition.completes_anywhere();
  if (transition.to == run.state && transition.forks.empty() && !completes) return;
  pattern::TermSet awaited = automaton_.awaited(transition.to);
  for (const pattern::Fork& fork : transition.forks) awaited |= automaton_.awaited(fork.to);

  const pattern::StartId first = run.starts.after() + 1;
  const bool several = first != run.starts.last();
  const std::string subject = fmt::format("the {} {}", several ? "matches begun since" : "match begun at",
                                          format_rfc3339(context.starts[first].time));
  if (completes && !pattern_.ends_in_absence()) return write("  completed " + subject);
  if (awaited == 0) return write("  cancelled " + subject);
  std::string change =
      context.starts[first].serial == context.serial ? "started a match" : "advanced " + subject;
  if ((terms & ~pattern_.negated_terms()) == 0) change = "set back " + subject;
  write("  " + change + describe_awaited(awaited));
}

std::string Trace::describe_awaited(pattern::TermSet awaited) const {
  const pattern::TermSet barred = awaited & pattern_.negated_terms();
  std::string text;
  if (awaited != barred) text += "; waiting for " + list_types(pattern_, awaited & ~barred);
  if (barred != 0) text += "; watching out for " + list_types(pattern_, barred);
  return text;
}

void Trace::on_expiry(const pattern::Start& start, pattern::StateId state) {
  write(fmt::format("{} expired: the match begun at {}, still waiting for {}",
                    format_rfc3339(start.time + within_), format_rfc3339(start.time),
                    list_types(pattern_, automaton_.awaited(state) & ~pattern_.negated_terms())));
}

void Trace::on_match(const pattern::Match& match, bool undecided) {
  write(fmt::format("{} {}: the match begun at {}", format_rfc3339(match.end),
                    undecided ? "undecided when the input ended" : "matched",
                    format_rfc3339(match.start.time)));
}

void Trace::on_late(const Event& event, Duration behind, Output& out) {
  has_written_ = true;
  out.warn(fmt::format("trace: {} late by {}, so it takes no part: {}", format_rfc3339(*event.time),
                       format_duration(behind), excerpt(event.object, kExcerptSize)));
}

void Trace::on_end(Output& out) const {
  if (!has_written_) out.warn("trace: no event with a type had the key " + excerpt(spelling_));
}

}  // namespace ep::detect
