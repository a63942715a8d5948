#include "operators/detect/pattern/matcher.hpp"

#include <algorithm>

namespace ep::pattern {
namespace {

using Change = Listener::Change;

// More than a start, a run and a context take together, or an entry in a history.
constexpr std::size_t kBytesPerEvent = 512;

// How many starts before its expiry a context's runs are fetched.
constexpr StartId kLookAhead = 6;

}  // namespace

Matcher::Matcher(const Pattern& pattern, Conditions& conditions, const Options& options, Listener& listener)
    : pattern_(&pattern),
      conditions_(&conditions),
      options_(options),
      listener_(&listener),
      ends_in_absence_(pattern.ends_in_absence()),
      automaton_(pattern, conditions),
      openers_(automaton_.awaited(automaton_.initial())),
      automaton_limit_(options.thresholds.automaton_bytes) {}

std::optional<std::string> Matcher::step(EventTime time, const Key& key, TermSet terms, Payload& payload) {
  ContextId id = contexts_.find(key);
  if (id == kNoContext) {
    if ((terms & openers_) == 0 && !conditions_->uses_previous()) return std::nullopt;
    id = contexts_.add(key);
  }
  Context& context = contexts_[id];
  ++serial_;
  if (conditions_->deferred() != 0) {
    if (conditions_->uses_previous()) conditions_->link(payload, context.with_extras().trail);
    conditions_->focus(payload);
    terms = conditions_->judge(terms, conditions_->deferred() & ~conditions_->readers(), {});
  }
  growth_ += kBytesPerEvent + key.json.size() + payload.text_size();

  add_start(time, id, (terms & openers_) != 0);
  if (options_.with_layouts && context.has_runs()) {
    context.with_extras().history.append(serial_, terms, payload);
  }
  step_runs(context, terms, is_traced(key));
  std::optional<std::string> failure = conditions_->take_failure();
  if (!finished_.empty()) report_finished(context, time);
  tidy(id);
  if (automaton_.bytes() > automaton_limit_) shrink_automaton();
  return failure;
}

inline void Matcher::add_start(EventTime time, ContextId id, bool opens) {
  // PREV reaches back as far as a window does, so for it every event counts as a start, with no run.
  if (!opens && !conditions_->uses_previous()) return;
  Context& context = contexts_[id];
  const StartId before = context.newest;
  starts_.append(time, serial_, id, context);
  if (!opens) return;
  context.runs.push_back({automaton_.initial(), {before, context.newest}});
  ++counters_.started;
}

inline void Matcher::step_runs(Context& context, TermSet terms, bool traced) {
  const bool was_crowded = context.is_crowded();
  if (was_crowded && traced) context.extras->crowd.take_all(context.runs);
  if (was_crowded) context.extras->crowd.step(terms, serial_, automaton_, *conditions_, context.runs);

  for (Run& run : context.runs) step_run(run, terms, traced ? &context : nullptr);
  for (Run& fork : forks_) context.runs.push_back(std::move(fork));
  forks_.clear();

  if (conditions_->sources() != 0) {
    const auto bound = std::count_if(context.runs.begin(), context.runs.end(),
                                     [](const Run& run) { return !run.bindings.empty(); });
    if (context.is_crowded() || std::cmp_greater(bound, options_.thresholds.crowd)) gather_crowd(context);
  }
  merge_runs(context);
}

inline void Matcher::step_run(Run& run, TermSet terms, const Context* traced) {
  terms &= automaton_.awaited(run.state);
  if (const TermSet doubtful = terms & conditions_->readers() & ~conditions_->private_readers()) {
    terms = conditions_->judge(terms, doubtful, run.bindings);
  }
  const Transition& transition = automaton_.step(run.state, {terms, run.bindings});
  if (traced != nullptr) tell_of_step(run, terms, transition, *traced);

  const auto completes = [](const Branch& branch) { return branch.completes; };
  if (!ends_in_absence_ &&
      (transition.completes || std::any_of(transition.forks.begin(), transition.forks.end(), completes))) {
    finished_.push_back(std::move(run.starts));
    run.state = kNoThreads;
    return;
  }
  for (const Fork& fork : transition.forks) {
    forks_.push_back({run.state, StartSet{run.starts}, conditions_->bind(fork.source, run.bindings)});
    follow(forks_.back(), fork);
    growth_ += kBytesPerEvent + forks_.back().bytes();
  }
  follow(run, transition);
}

inline void Matcher::follow(Run& run, Branch branch) {
  run.state = branch.to;
  if (branch.completes) run.starts.renew(serial_);
}

// Leaves the runs that it takes dead, for merge_runs() to remove.
void Matcher::gather_crowd(Context& context) {
  for (Run& run : context.runs) {
    if (run.bindings.empty() || run.state == kNoThreads) continue;
    context.with_extras().crowd.put(std::exchange(run, {}), *conditions_);
  }
}

inline void Matcher::merge_runs(Context& context) {
  std::vector<Run>& runs = context.runs;
  if (runs.size() == 1) {
    if (runs.front().state == kNoThreads) runs.clear();
    return;
  }
  if (sightings_.size() < automaton_.size()) sightings_.resize(automaton_.size());
  std::size_t kept = 0;
  for (Run& run : runs) {
    if (run.state == kNoThreads) continue;
    Sighting& first = sightings_[run.state];
    if (first.serial != serial_) first = {serial_, kept};
    std::size_t twin = first.run;
    while (twin < kept && (runs[twin].state != run.state || runs[twin].bindings != run.bindings)) ++twin;
    if (twin < kept) {
      runs[twin].starts.absorb(std::move(run.starts));
      continue;
    }
    if (&runs[kept] != &run) runs[kept] = std::move(run);
    ++kept;
  }
  runs.resize(kept);
}

void Matcher::report_finished(Context& context, EventTime time) {
  const auto report_from = [&](StartId start) {
    report(context, start, time, {starts_[start].serial, serial_});
  };
  if (options_.after_match == AfterMatch::kSkip) {
    StartId bound = context.newest;
    for (const StartSet& finished : finished_) bound = std::min(bound, finished.after());
    report_from(starts_.first_after(bound, context));
    context.runs.clear();
    if (context.extras) context.extras->crowd = {};
  } else {
    for (const StartSet& finished : finished_) {
      for (const StartSet::Stretch& stretch : finished.stretches()) {
        for (StartId start = starts_.first_after(stretch.after, context); start != 0 && start <= stretch.last;
             start = starts_.next(start)) {
          if (starts_[start].reported == 0) report_from(start);
        }
      }
    }
  }
  finished_.clear();
}

void Matcher::report(Context& context, StartId start, EventTime end, const LayoutSearch::Goal& goal) {
  starts_[start].reported = 1;
  Match match{context.key.json, start, starts_[start].time, end};
  if (options_.with_layouts) {
    match.layout = layouts_.find(goal, context.with_extras().history, automaton_.threads(), *conditions_);
    conditions_->take_failure();  // It was reported when its event was matched.
  }
  listener_->on_match(match);
}

// Calls `visit(run)` on the runs that reach back to `start`, then drops all starts through that one.
template <typename Visit>
void Matcher::drop_through(Context& context, StartId start, Visit visit) {
  for (Run& run : context.runs) {
    if (!run.starts.reaches_back_to(start)) continue;
    visit(run);
    run.starts.drop_through(start);
  }
  std::erase_if(context.runs, [](const Run& run) { return run.starts.empty(); });
  if (context.extras) context.extras->crowd.drop_through(start, visit);
}

inline void Matcher::prefetch_expiring() const {
  const auto context_of = [&](StartId start) {
    const bool has_context = starts_.holds(start) && starts_[start].context != kNoContext;
    return has_context ? &contexts_[starts_[start].context] : nullptr;
  };
  const StartId soon = starts_.first() + kLookAhead;
  if (const Context* later = context_of(soon + kLookAhead)) prefetch(later);
  const Context* context = context_of(soon);
  if (context == nullptr || context->oldest != soon) return;
  contexts_.prefetch_slot(context->key);
  prefetch(context->runs.data());
}

void Matcher::expire_first() {
  prefetch_expiring();
  if (starts_.is_oldest(contexts_)) {
    const ContextId id = starts_[starts_.first()].context;
    Context& context = contexts_[id];
    expire_oldest(context);
    context.oldest = starts_.next(context.oldest);
    tidy(id);
  }
  starts_.drop_first();
}

void Matcher::expire_oldest(Context& context) {
  const StartId start = context.oldest;
  StateId state = kNoThreads;  // Of any run that it is in.
  Serial covered = 0;          // The most that an armed one covers.
  drop_through(context, start, [&](const Run& run) {
    state = run.state;
    if (!automaton_.is_armed(run.state) || run.starts.first_covers() < covered) return;
    if (run.starts.first_covers() > covered) surviving_bindings_.clear();
    covered = run.starts.first_covers();
    if (options_.with_layouts) surviving_bindings_.push_back(run.bindings);
  });

  if (covered != 0) {
    report(context, start, deadline_of(start), {starts_[start].serial, covered, surviving_bindings_});
    if (options_.after_match == AfterMatch::kSkip) skip_starts_through(context, covered);
  } else if (state != kNoThreads && starts_[start].reported == 0) {
    ++counters_.expired;
    if (is_traced(context.key)) {
      listener_->on_development({Change::kExpired, starts_[start].time, false, automaton_.awaited(state)});
    }
  }
}

void Matcher::skip_starts_through(Context& context, Serial event) {
  StartId last = context.oldest;
  for (StartId start = last; start != 0 && starts_[start].serial <= event; start = starts_.next(start)) {
    last = start;
  }
  if (last != context.oldest) drop_through(context, last, [](const Run& /*run*/) {});
}

// Frees what the context no longer needs, and the context itself if that is all.
inline void Matcher::tidy(ContextId id) {
  Context& context = contexts_[id];
  if (!context.has_runs() && (context.oldest == 0 || !conditions_->uses_previous())) {
    starts_.disown_newest(context);
    contexts_.remove(id);
    return;
  }
  if (!options_.with_layouts) return;
  context.with_extras().history.drop_before(context.has_runs() ? starts_[context.oldest].serial
                                                               : serial_ + 1);
}

void Matcher::tell_of_step(const Run& run, TermSet terms, const Transition& transition,
                           const Context& context) {
  bool completes = transition.completes;
  TermSet awaited = automaton_.awaited(transition.to);
  for (const Fork& fork : transition.forks) {
    completes = completes || fork.completes;
    awaited |= automaton_.awaited(fork.to);
  }
  if (transition.to == run.state && transition.forks.empty() && !completes) return;

  const StartId first = starts_.first_after(run.starts.after(), context);
  const bool several = first != run.starts.stretches().back().last;
  if (starts_[first].reported != 0 && !several) return;
  Change change = starts_[first].serial == serial_ ? Change::kStarted : Change::kAdvanced;
  if ((terms & ~pattern_->negated_terms()) == 0) change = Change::kSetBack;
  if (awaited == 0) change = Change::kCancelled;
  if (completes && !ends_in_absence_) change = Change::kCompleted;
  listener_->on_development({change, starts_[first].time, several, awaited});
}

}  // namespace ep::pattern
