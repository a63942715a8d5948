#include "operators/detect/rule.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/base/text.hpp"
#include "operators/detect/pattern/analysis.hpp"
#include "operators/detect/pattern/explain.hpp"
#include "operators/detect/pattern/parser.hpp"
#include "operators/types/names.hpp"

namespace ep::detect {
namespace {

// Matches of one time are ranked by the times of their first events. Adding this much for each earlier rule
// puts the order of the rules first.
constexpr Duration kRankOffsetPerRule = kLastTime - kFirstTime + Duration{1};

}  // namespace

void Rule::Counters::add(const Counters& other) {
  started += other.started;
  expired += other.expired;
  matches += other.matches;
  undecided += other.undecided;
  left_out += other.left_out;
}

void Rule::Counters::report(Stats& stats) const {
  stats.add("matches", matches);
  stats.add("undecided", undecided);
  stats.add("started", started);
  stats.add("expired", expired);
}

void Rule::Counters::warn_of_left_out(Ending ending, Output& out) const {
  if (left_out == 0) return;
  out.warn(count_of(left_out, "absence") + " undecided and left out, since the input " +
           (ending == Ending::kStopped ? "was stopped" : "ended before the deadline; see --at-end fire"));
}

Rule::Rule(RuleOptions options, std::size_t position, types::SharedExpressions& expressions)
    : options_(std::move(options)),
      expressions_(expressions),
      pattern_(pattern::parse(options_.pattern)),
      conditions_(pattern_, expressions),
      selection_(pattern_, options_.select, options_.events, expressions.language(),
                 expressions.projection()),
      after_match_(options_.after_match.value_or(conditions_.readers() != 0 ? AfterMatch::kKeepOthers
                                                                            : AfterMatch::kSkip)),
      matcher_(pattern_, conditions_,
               {options_.within.value_or(Duration{}), after_match_, selection_.needs_layout(),
                options_.thresholds},
               [this](const pattern::Match& match) { on_match(match); }),
      writer_(options_.name, selection_),
      diagnosis_(pattern_, matcher_.openers(), options_.within.value_or(Duration{})),
      cost_(conditions_, options_.max_tests, after_match_ == AfterMatch::kEvery && selection_.needs_layout()),
      all_terms_(pattern_.all_terms()),
      terms_with_content_(conditions_.uses_previous()
                              ? all_terms_
                              : all_terms_ & (pattern_.terms_where([](const pattern::Term& term) {
                                  return term.condition != nullptr;
                                }) | conditions_.sources() |
                                              conditions_.fallible() | selection_.terms())),
      minds_adjacency_(pattern::minds_adjacency(pattern_)),
      reads_every_event_(conditions_.uses_previous() || options_.trace),
      needs_rows_(conditions_.deferred() != 0 || selection_.terms() != 0),
      may_be_costly_(conditions_.deferred() != 0 ||
                     !std::ranges::all_of(pattern_.terms, &pattern::Term::is_single)),
      rank_offset_(static_cast<Int128>(position) * kRankOffsetPerRule) {
  for (const pattern::Term& term : pattern_.terms) {
    if (std::ranges::count(type_names_, term.type) > 0) continue;
    type_names_.push_back(term.type);
    terms_by_type_.push_back(
        pattern_.terms_where([&](const pattern::Term& other) { return other.type == term.type; }));
  }
  conditions_.watch_tests([this] { check_cost(CostWatch::After::kPartOfStep); });
  if (options_.trace) {
    trace_.emplace(*options_.trace, key_parts(), pattern_, matcher_.automaton(),
                   options_.within.value_or(Duration{}));
  }
}

std::string Rule::explain() const {
  return pattern::explain(pattern_, options_.within) +
         (after_match_ == AfterMatch::kKeepOthers
              ? "It discards only the partial matches that start at one of its events, or end at its last.\n"
              : "");
}

Payload& Rule::fill_payload(const Event& event, const types::Role& role, TermSet typed, TermSet terms) {
  payload_.terms = terms;
  // Only an event that can open a context has to say how it spells the key.
  const bool may_open = (terms & matcher_.openers()) != 0 || conditions_.uses_previous();
  may_open ? payload_.spelling.assign(role.key, role.spelling) : payload_.spelling.json.clear();
  if (needs_rows_) {
    conditions_.extract(event, terms, payload_.rows);
    selection_.extract(event, terms, payload_.rows);
  }
  const bool is_traced = trace_ && trace_->follows(role.key);
  payload_.has_origin = is_traced || (terms & conditions_.fallible()) != 0;
  if (payload_.has_origin) {
    // A message needs only the event's place.
    const bool whole = is_traced || options_.keeps_rejected;
    payload_.origin.assign(whole ? event : Event{.object = "{}", .input = event.input, .line = event.line});
    payload_.typed = typed;
  }
  return payload_;
}

inline pattern::Observer* Rule::begin_step(const KeyState& state, Step& step, const Payload* payload) {
  step_ = &step;
  state_ = &state;
  if (!trace_ || !trace_->follows(step.key())) return nullptr;
  trace_->begin(step, payload);
  return &*trace_;
}

void Rule::on_arrival(Payload& payload, KeyState& state, Step& step) {
  payload.terms &= all_terms_;
  diagnosis_.observe(step.key(), payload.terms, step.time());
  if (state.empty()) ties_.on_first_event(step.key(), payload.terms, step.time());
  pattern::Observer* const observer = begin_step(state, step, &payload);
  matcher_.step(state, payload, step.time(), step.sequence(), observer);
  if (observer != nullptr) trace_->end();
  if (may_be_costly_) check_step(payload);
}

void Rule::check_cost(CostWatch::After after) {
  const std::optional<CostWatch::Problem> problem = cost_.check(after, conditions_.take_tests(), *state_);
  if (!problem) return;
  const std::string subject =
      key_parts() == 0 ? "the pattern, which has no key," : "the key " + types::show_key(step_->key());
  const std::string text = in_rule(options_.name, subject + ' ' + problem->text);
  if (problem->is_fatal) throw Failure{text};
  step_->warn("warning: " + text);
}

void Rule::check_step(const Payload& payload) {
  check_cost(CostWatch::After::kEvent);
  const std::optional<std::string> failure = conditions_.take_failure();
  if (failure && payload.has_origin) step_->reject(payload.origin.view(), in_rule(options_.name, *failure));
}

void Rule::catch_up(Payload& payload, Rank rank, KeyState& state, Step& step) {
  step_ = &step;
  state_ = &state;
  matcher_.step(state, payload, rank.time, rank.sequence, nullptr);
  if (may_be_costly_) check_step(payload);
}

void Rule::on_timer(KeyState& state, Step& step) {
  // Only an absence has anything to say about a window that the input has left open.
  if (step.is_after_input() && !pattern_.ends_in_absence()) {
    state = {};
    return;
  }
  const std::uint64_t expired = matcher_.counters().expired;
  matcher_.expire(state, step.time(), begin_step(state, step, nullptr));
  if (step.finality() != Finality::kFinal) matcher_.counters().expired = expired;
  if (may_be_costly_) check_cost(CostWatch::After::kTimer);
}

void Rule::on_match(const pattern::Match& match) {
  const Finality finality = pattern_.ends_in_absence() ? step_->finality() : Finality::kFinal;
  const bool undecided = finality != Finality::kFinal;
  if (trace_ && trace_->follows(step_->key())) trace_->on_match(match, undecided);
  diagnosis_.note_match();
  if (undecided) ++counters_.undecided;
  if (finality == Finality::kInterrupted || (undecided && options_.at_end == AtEnd::kHold)) {
    ++counters_.left_out;
    return;
  }
  ++counters_.matches;
  ties_.on_absence(step_->key(), match.start.time);
  const auto [event, failure] = writer_.write(match, step_->key(), undecided);
  if (failure) return step_->reject(event, in_rule(options_.name, *failure));
  step_->emit_ranked(event, {match.start.time + rank_offset_, match.start.sequence});
}

void Rule::on_late(const Event& event, Duration behind, types::Classifier& classifier, Output& out) {
  if (!trace_) return;
  json::Fields fields;
  Event scanned = event;
  scanned.fields = &fields;
  try {
    expressions_.projection().scan(event.object, fields);
    expressions_.begin_event();
    if (!classifier.find_types(scanned)) return;
    for (const types::Role& role : classifier.roles(scanned)) {
      if (role.null_part == nullptr && trace_->follows(role.key)) trace_->on_late(event, behind, out);
    }
  } catch (const RecordError&) {
    // Ignored: an event without a key is not in the traced context.
  }
}

void Rule::absorb(Rule& replica) {
  counters_.add(replica.counters());
  replica.counters_ = {};
  replica.matcher_.counters() = {};
  diagnosis_.absorb(replica.diagnosis_);
  ties_.absorb(replica.ties_);
  if (trace_) trace_->absorb(*replica.trace_);
}

void Rule::on_end(const types::Census& census, Output& out) const {
  if (trace_) trace_->on_end(out);
  const TermSet occurred =
      pattern_.terms_where([&](const pattern::Term& term) { return census.has_occurred(term.type); });
  const bool has_key = key_parts() > 0;
  if (const auto warning = diagnosis_.conclude(occurred, has_key, counters()))
    out.warn(in_rule(options_.name, *warning));
}

void Rule::warn_of_ties(Output& out) {
  if (const auto warning = ties_.take_warning()) out.warn(in_rule(options_.name, *warning));
}

Rule::Counters Rule::counters() const {
  Counters total{matcher_.counters()};
  total.add(counters_);
  return total;
}

std::string in_rule(std::string_view name, std::string_view message) {
  return (name.empty() ? "" : "rule " + types::spell_name(name) + ": ") + std::string{message};
}

}  // namespace ep::detect
