// Saves and restores the state of a key, and moves it to a new automaton.
#include <utility>

#include "operators/detect/matcher/matcher.hpp"

namespace ep::pattern {
namespace {

void save_starts(const StartQueue& starts, StateWriter& out) {
  out.number(starts.size());
  Start previous;
  for (StartId id = starts.oldest(); id <= starts.newest(); previous = starts[id++]) {
    out.time(EventTime{starts[id].time - previous.time});
    out.number(starts[id].sequence);
    out.number(starts[id].serial - previous.serial);
    out.number((2U * starts[id].origin) + (starts[id].is_spent ? 1 : 0));
  }
}

void restore_starts(StartQueue& starts, StateReader& in) {
  Start start;
  for (std::size_t left = in.count(); left > 0; --left) {
    start.time += in.time().time_since_epoch();
    if (start.time < kBeginningOfTime || start.time > kEndOfTime) StateReader::fail();
    start.sequence = in.number();
    start.serial = start.serial + in.number();
    const std::size_t origin_and_flag = in.index(2 * kMaxTerms);
    start.origin = static_cast<Origin>(origin_and_flag / 2);
    start.is_spent = origin_and_flag % 2 != 0;
    starts.push_back(start);
  }
}

void save_links(const Run& run, StateWriter& out) {
  out.number(run.since);
  out.number(run.links.size());
  for (const Link& link : run.links) {
    out.number(link.event);
    out.number(link.reader);
  }
}

void restore_links(Run& run, TermSet postponed, StateReader& in) {
  run.since = in.number();
  run.links.resize(in.count());
  for (Link& link : run.links) {
    link = {in.number(), static_cast<TermId>(in.index(kMaxTerms))};
    if (!contains(postponed, link.reader)) StateReader::fail();
  }
}

void save_extras(const Context::Extras& extras, StateWriter& out) {
  extras.log.save(out);
  out.text(extras.recent_rows);
  out.time(extras.recent_time);
  out.number(extras.reported_ends.size());
  for (const Serial end : extras.reported_ends) out.number(end);
}

void restore_extras(Context::Extras& extras, TermSet all_terms, StateReader& in) {
  extras.log.restore(in, all_terms);
  extras.recent_rows = in.text();
  extras.recent_time = in.time();
  for (std::size_t left = in.count(); left > 0; --left) extras.reported_ends.insert(in.number());
}

}  // namespace

// A packed state begins with the saved form of its automaton state, which is never empty.
void Matcher::save(const KeyState& state, StateWriter& out) const {
  if (state.context() == nullptr) {
    const LoneRun run = state.lone_run();
    out.text(automaton_.saved_form(run.state));
    out.time(run.start);
    out.number(run.sequence);
    out.number(run.numbers);
    return;
  }
  out.text("");
  const Context& context = *state.context();
  context.spelling.save(out);
  out.number(context.serial);
  save_starts(context.starts, out);

  out.number(context.runs.size() + (context.extras ? context.extras->index.size() : 0));
  const auto save_run = [&](const Run& run) {
    out.text(automaton_.saved_form(run.state));
    run.starts.save(out, context.starts.newest());
    out.text(run.bindings);
    save_links(run, out);
  };
  for (const Run& run : context.runs) save_run(run);
  if (context.extras) context.extras->index.for_each(save_run);

  out.flag(context.extras != nullptr);
  if (context.extras) save_extras(*context.extras, out);
}

void Matcher::restore(KeyState& state, StateReader& in) {
  if (const std::string_view packed = in.text(); !packed.empty()) {
    state = KeyState{
        {in.time(), in.number(), automaton_.restore(packed), static_cast<types::NumberParts>(in.number())}};
    return;
  }
  Context& context = unpack(state);
  context.spelling.restore(in);
  context.serial = in.number();
  restore_starts(context.starts, in);
  context.runs.resize(in.count());
  for (Run& run : context.runs) {
    run.state = automaton_.restore(in.text());
    run.starts.restore(in, context.starts.newest());
    run.bindings = in.text();
    restore_links(run, conditions_->postponed(), in);
  }
  if (in.flag()) restore_extras(context.with_extras(), pattern_->all_terms(), in);
  if (context.extras && conditions_->left_to_deadline() != 0) context.extras->sampled_until = context.serial;
  if (context.extras && inner_terms_ != 0) context.extras->last_inner_start = context.serial;
  if (!context.has_runs() && !context.has_recent_rows()) StateReader::fail();
  if (context.runs.size() > options_.thresholds.unindexed_runs) {
    index_runs(context);
    merge_runs(context);
    context.runs.shrink_to_fit();
  }
  pack(state);
}

void Matcher::begin_shrinking() {
  old_automaton_ = std::exchange(automaton_, Automaton{*pattern_, *conditions_});
}

void Matcher::carry_over(KeyState& state) {
  const auto carried = [&](StateId old) { return automaton_.restore(old_automaton_->saved_form(old)); };
  if (state.empty()) return;
  Context* const context = state.context();
  if (context == nullptr) {
    LoneRun run = state.lone_run();
    run.state = carried(run.state);
    state = KeyState{run};
    return;
  }
  for (Run& run : context->runs) run.state = carried(run.state);
  if (context->extras) context->extras->index.rename_states(carried);
}

void Matcher::end_shrinking() {
  old_automaton_.reset();
  automaton_limit_ = 2 * automaton_.table_size() + options_.thresholds.automaton_bytes;
}

}  // namespace ep::pattern
