// Steps the runs of a key over an event.
#include "operators/detect/matcher/matcher.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "operators/detect/pattern/analysis.hpp"

namespace ep::pattern {
namespace {

// So many contexts with room for so many starts or runs are kept for reuse, which spares most allocations.
constexpr std::size_t kSpareContexts = 16;
constexpr std::size_t kSpareCapacity = 8;

// What it costs to take a run out of the index and to put it back.
constexpr std::size_t kTestsPerReindexing = 6;
// Stepping so many runs costs as much as a test.
constexpr std::size_t kRunsPerTest = 10;

void follow(Run& run, Branch branch, Serial event) {
  run.state = branch.to;
  if (branch.completes) run.starts.renew(event);
}

// Frees what no run needs any more.
void trim(Context& context) {
  if (!context.is_indexed()) {
    StartId unused = context.starts.newest();
    for (const Run& run : context.runs) unused = std::min(unused, run.starts.after());
    context.starts.drop_through(unused);
  }
  if (!context.extras) return;
  const Serial oldest =
      context.starts.empty() ? context.serial + 1 : context.starts[context.starts.oldest()].serial;
  context.extras->log.drop_before(oldest);
  std::set<Serial>& ends = context.extras->reported_ends;
  ends.erase(ends.begin(), ends.lower_bound(oldest));
}

}  // namespace

Matcher::Matcher(const Pattern& pattern, Conditions& conditions, const Options& options,
                 std::function<void(const Match&)> on_match)
    : pattern_(&pattern),
      conditions_(&conditions),
      options_(options),
      on_match_(std::move(on_match)),
      ends_in_absence_(pattern.ends_in_absence()),
      inner_terms_(options.after_match == AfterMatch::kKeepOthers ? inner_terms(pattern) : 0),
      keeps_log_(options.with_layouts || inner_terms_ != 0 || conditions.tail() ||
                 conditions.before_postponed() != 0),
      needs_only_terms_(!keeps_log_ && conditions.deferred() == 0),
      binds_(conditions.sources() != 0 && !conditions.tail()),
      automaton_(pattern, conditions),
      openers_(automaton_.awaited(automaton_.initial())),
      automaton_limit_(options.thresholds.automaton_bytes),
      layouts_(closing_terms(pattern)) {}

void Matcher::step(KeyState& state, Arrival& arrival, EventTime time, std::uint64_t sequence,
                   Observer* observer) {
  TermSet terms = arrival.terms;
  const bool is_new = state.empty();
  if (is_new && (terms & openers_) == 0 && !conditions_->uses_previous()) return;
  if (observer == nullptr && step_packed(state, arrival, time, sequence)) return;

  Context& context = unpack(state);
  if (is_new) context.spelling = arrival.spelling;
  ++context.serial;
  if (conditions_->uses_previous()) {
    conditions_->link(arrival.rows, context.with_extras().recent_rows);
    context.extras->recent_time = time;
  }
  conditions_->focus(arrival.rows, context.serial);
  if (const TermSet untested = terms & conditions_->deferred() & ~conditions_->readers()) {
    terms = conditions_->test(terms, untested, {});
  }
  if ((terms & openers_) != 0) {
    const Origin origin = binds_ ? first_of(terms & openers_) : 0;
    context.starts.push_back({time, sequence, context.serial, origin});
    context.runs.push_back({.state = automaton_.initial(origin),
                            .starts = StartSet{context.starts.newest()},
                            .is_sole = binds_});
    ++counters_.started;
    if ((terms & inner_terms_) != 0) context.with_extras().last_inner_start = context.serial;
    if (conditions_->tail()) conditions_->check_samples();
  }
  if (keeps_log_ && context.has_runs()) context.with_extras().log.append(context.serial, terms, arrival.rows);
  step_runs(context, terms, observer);
  if (!finished_links_.empty()) follow_links(context);
  if (!finished_.empty()) report_finished(context, time);
  pack(state);
}

// Takes the step without a Context if the key has only one start throughout. Returns whether it could.
inline bool Matcher::step_packed(KeyState& state, const Arrival& arrival, EventTime time,
                                 std::uint64_t sequence) {
  if (!needs_only_terms_ || state.context() != nullptr) return false;
  LoneRun run = state.lone_run();
  if ((arrival.terms & openers_) != 0) {
    if (run.state != kNoThreads || !arrival.spelling.json.empty()) return false;
    run = {time, sequence, automaton_.initial(), arrival.spelling.numbers};
    ++counters_.started;
  }
  const Transition& transition = automaton_.step(run.state, {arrival.terms & automaton_.awaited(run.state)});
  const bool matches = transition.completes && !ends_in_absence_;
  run.state = matches ? kNoThreads : transition.to;
  state = KeyState{run};
  if (matches) on_match_({{run.numbers}, {run.start, run.sequence}, time});
  return true;
}

Context& Matcher::unpack(KeyState& state) {
  if (state.context() != nullptr) return *state.context();
  const LoneRun run = state.lone_run();
  if (spare_contexts_.empty()) spare_contexts_.push_back(std::make_unique<Context>());
  Context& context = *spare_contexts_.back();
  state = KeyState{std::move(spare_contexts_.back())};
  spare_contexts_.pop_back();
  if (run.state == kNoThreads) return context;
  // Only the order of serials matters, and the events that came after the start have left no trace.
  context.spelling.numbers = run.numbers;
  context.serial = 1;
  context.starts.push_back({run.start, run.sequence, context.serial, automaton_.origin(run.state)});
  context.runs.push_back({run.state, StartSet{context.starts.newest()}});
  context.runs.back().starts.renew(context.serial);
  return context;
}

// Gives up the key's Context if a LoneRun can hold all that is left.
void Matcher::pack(KeyState& state) {
  Context& context = *state.context();
  trim(context);
  LoneRun run;
  if (context.has_runs()) {
    const bool fits = context.starts.size() == 1 && context.runs.size() == 1 && !context.extras &&
                      context.runs.front().bindings.empty() && context.spelling.json.empty();
    if (!fits) return;
    const Start& start = context.starts[context.starts.oldest()];
    if (!start.is_spent)
      run = {start.time, start.sequence, context.runs.front().state, context.spelling.numbers};
  } else if (context.has_recent_rows()) {
    return;
  }
  std::unique_ptr<Context> unused = state.release_context();
  state = KeyState{run};
  const bool is_small = std::max(context.starts.capacity(), context.runs.capacity()) <= kSpareCapacity;
  if (!is_small || spare_contexts_.size() == kSpareContexts) return;
  context.spelling.json.clear();
  context.serial = 0;
  context.starts.clear();
  context.runs.clear();
  context.extras.reset();
  spare_contexts_.push_back(std::move(unused));
}

inline void Matcher::step_runs(Context& context, TermSet terms, Observer* observer) {
  const bool was_indexed = context.is_indexed();
  if (was_indexed) terms = conditions_->test_own_parts(terms);
  if (was_indexed && observer != nullptr) context.extras->index.take_all(context.runs);
  if (was_indexed) {
    const auto try_fork = [this, &context](const Run& run, const Transition& transition) {
      // Only step_run() rids a run of its spent starts.
      if (context.starts[run.starts.after() + 1].is_spent) return false;
      for (const Fork& fork : transition.forks) add_fork(context, run, fork);
      return true;
    };
    const auto link = [this, &context](const Fork& fork) { add_linked_fork(context, fork); };
    context.extras->index.step(terms, begin_sampling(context), context.serial, automaton_, *conditions_,
                               context.runs, {try_fork, link});
    conditions_->count_tests(kTestsPerReindexing * context.runs.size());
  }

  conditions_->count_tests(context.runs.size() / kRunsPerTest);
  for (Run& run : context.runs) step_run(context, run, terms, observer);
  for (Run& fork : forks_) context.runs.push_back(std::move(fork));
  forks_.clear();

  if (binds_) {
    const auto bound =
        std::ranges::count_if(context.runs, [](const Run& run) { return !run.bindings.empty(); });
    if (context.is_indexed() || std::cmp_greater(bound, options_.thresholds.unindexed_runs))
      index_runs(context);
  }
  merge_runs(context);
}

// Returns the terms that AbsenceSearch will see to. They still step a sample of the runs, so that an event
// for which a condition cannot be evaluated is rejected.
TermSet Matcher::begin_sampling(Context& context) const {
  const TermSet terms = conditions_->left_to_deadline();
  if (terms == 0 || !context.is_logged(context.starts.oldest())) return 0;
  context.extras->sampled_until = context.serial;
  return terms;
}

// Those at the front that do not count, unless it has links. Returns whether any start is left.
inline bool Matcher::drop_spent_starts(const Context& context, Run& run) const {
  const Origin origin = automaton_.origin(run.state);
  while (run.links.empty() && !context.starts[run.starts.after() + 1].counts_for(origin)) {
    run.starts.drop_through(run.starts.after() + 1);
    if (run.starts.empty()) return false;
  }
  return true;
}

void Matcher::finish(Run& run) {
  if (run.links.empty()) finished_.push_back({std::move(run.starts), automaton_.origin(run.state)});
  finished_links_.insert(finished_links_.end(), run.links.begin(), run.links.end());
  run.state = kNoThreads;
}

inline void Matcher::step_run(Context& context, Run& run, TermSet terms, Observer* observer) {
  if (!drop_spent_starts(context, run)) {
    run.state = kNoThreads;
    return;
  }
  terms &= automaton_.awaited(run.state);
  if (const TermSet untested = terms & conditions_->readers() & ~conditions_->private_readers()) {
    terms = conditions_->test(terms, untested, run.bindings);
  }
  if (conditions_->tail() && contains(terms, conditions_->tail()->reader)) {
    fork_tails(context, run, terms, observer);
    terms &= ~only(conditions_->tail()->reader);
  }
  take_transition(context, run, terms, observer);
}

inline void Matcher::take_transition(Context& context, Run& run, TermSet terms, Observer* observer) {
  const Transition& transition = automaton_.step(run.state, {terms, run.bindings});
  if (observer != nullptr) observer->on_step(context, run, terms, transition);

  if (!ends_in_absence_ && transition.completes_anywhere()) return finish(run);
  for (const Fork& fork : transition.forks) add_fork(context, run, fork);
  if (!transition.forks.empty()) run.is_sole = false;
  if (run.is_sole && transition.to == kNoThreads)
    context.starts.spend(run.starts, automaton_.origin(run.state));
  follow(run, transition, context.serial);
}

// The starts from which the condition holds go on in a fork. They stay in the run too, until they are spent.
void Matcher::fork_tails(Context& context, const Run& run, TermSet terms, Observer* observer) {
  std::unique_ptr<StartSearch>& search = context.extras->start_search;
  if (!search) search = std::make_unique<StartSearch>();
  const EventLog& log = context.extras->log;
  std::vector<StartId> found;
  search->find({context, *conditions_, log[log.size() - 1].rows, run.bindings, run.starts,
                options_.thresholds.unindexed_runs},
               found);
  if (found.empty()) return;
  Run fork{run.state, StartSet{found.back()}, run.bindings};
  for (const StartId start : found | std::views::reverse | std::views::drop(1))
    fork.starts.absorb(StartSet{start});
  take_transition(context, fork, terms, observer);
  forks_.push_back(std::move(fork));
}

// The forks of neighbouring runs are often equal, and cheapest to merge at once.
void Matcher::add_fork(const Context& context, const Run& run, const Fork& fork) {
  Run added{.starts = StartSet{run.starts},
            .bindings = conditions_->bind(fork.source, run.bindings),
            .since = waiting_since(context, fork)};
  if (!run.links.empty()) added.links = {{context.serial, fork.source}};
  conditions_->count_tests(run.starts.stretches().size() / kStretchesPerTest);
  follow(added, fork, context.serial);
  if (!forks_.empty() && forks_.back().state == added.state && forks_.back().can_absorb(added)) {
    forks_.back().absorb(std::move(added), *conditions_);
  } else {
    forks_.push_back(std::move(added));
  }
}

// Leaves the runs that it takes dead, for merge_runs() to remove.
void Matcher::index_runs(Context& context) {
  for (Run& run : context.runs) {
    if (run.bindings.empty() || run.state == kNoThreads) continue;
    context.with_extras().index.put(std::exchange(run, {}), automaton_, *conditions_);
  }
}

// Makes the starts of two runs meet, if none between them counts.
void Matcher::span_hole(const Context& context, Run& one, Run& other) const {
  const bool is_in_order = one.starts.after() < other.starts.after();
  const StartId last = (is_in_order ? one : other).starts.last();
  StartSet& later = (is_in_order ? other : one).starts;
  StartId after = later.after();
  while (after > last && !context.starts[after].counts_for(automaton_.origin(one.state))) --after;
  if (after == last) later.extend_back(after);
}

void Matcher::merge_runs(Context& context) {
  std::vector<Run>& runs = context.runs;
  if (first_runs_.size() < automaton_.size()) first_runs_.resize(automaton_.size());
  ++merges_;
  std::size_t kept = 0;
  for (Run& run : runs) {
    if (run.state == kNoThreads) continue;
    FirstRun& first = first_runs_[run.state];
    if (first.merge != merges_) first = {merges_, kept};
    std::size_t twin = first.run;
    while (twin < kept && (runs[twin].state != run.state || !runs[twin].can_absorb(run))) ++twin;
    if (twin < kept) {
      if (binds_) span_hole(context, runs[twin], run);
      runs[twin].absorb(std::move(run), *conditions_);
      continue;
    }
    if (&runs[kept] != &run) runs[kept] = std::move(run);
    ++kept;
  }
  runs.resize(kept);
}

}  // namespace ep::pattern
