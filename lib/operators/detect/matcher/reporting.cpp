// The two ends of a partial match: it is reported, or its window closes.
#include <algorithm>
#include <tuple>
#include <utility>

#include "operators/detect/matcher/matcher.hpp"

namespace ep::pattern {
namespace {

// As StateBucket::drop_through(), for all runs. Those outside the index may be left without starts.
template <typename Visit>
void drop_through(Context& context, StartId start, const Visit& visit) {
  for (Run& run : context.runs) {
    if (run.starts.empty() || !run.starts.reaches_back_to(start)) continue;
    visit(run);
    run.starts.drop_through(start);
  }
  if (context.is_indexed()) context.extras->index.drop_through(start, std::cref(visit));
}

void spend_start_at(Context& context, Serial event) {
  const StartId start = context.starts.last_through(event);
  if (start >= context.starts.oldest() && context.starts[start].serial == event)
    context.starts[start].is_spent = true;
}

}  // namespace

// Calls `visit` with each start that counts. Many sets may have the same ones, and it passes those only once.
template <typename Visit>
void Matcher::for_each_finished(Context& context, Visit visit) {
  std::vector<std::tuple<Origin, StartId, StartId>> stretches;
  for (const auto& [starts, origin] : finished_) {
    for (const StartSet::Stretch& stretch : starts.stretches())
      stretches.emplace_back(origin, stretch.after, stretch.last);
  }
  std::ranges::sort(stretches);
  std::pair<Origin, StartId> passed;
  for (const auto& [origin, after, last] : stretches) {
    for (passed = std::max(passed, {origin, after}); passed.second < last;) {
      if (const StartId start = ++passed.second; context.starts[start].counts_for(origin)) visit(start);
    }
  }
}

// The first start of a finished set always counts, because drop_spent_starts() has seen it.
void Matcher::report_finished(Context& context, EventTime time) {
  const auto report_from = [&](StartId start) {
    report(context, start, time, {context.starts[start].serial, context.serial});
  };
  if (options_.after_match == AfterMatch::kEvery) {
    for_each_finished(context, report_from);
  } else {
    const auto after = [](const Finished& finished) { return finished.starts.after(); };
    report_from(after(*std::ranges::min_element(finished_, {}, after)) + 1);
  }
  if (options_.after_match == AfterMatch::kKeepOthers) {
    for_each_finished(context, [&](StartId start) { context.starts[start].is_spent = true; });
  } else if (options_.after_match == AfterMatch::kSkip) {
    context.runs.clear();
    if (context.extras) context.extras->index = {};
  }
  finished_.clear();
}

// Finding one takes a look at the events between its ends.
bool Matcher::needs_layout(const Context& context, const Start& start) const {
  return options_.with_layouts || (context.extras && context.extras->last_inner_start > start.serial);
}

void Matcher::report(Context& context, StartId start, EventTime end, const LayoutSearch::Goal& goal) {
  context.starts[start].is_spent = true;
  Match match{context.spelling, context.starts[start], end};
  if (needs_layout(context, match.start)) {
    conditions_->ignoring_failures([&] {
      match.layout = layouts_.find(goal, context.with_extras().log, automaton_.threads(), *conditions_);
    });
  }
  if (options_.after_match == AfterMatch::kKeepOthers) {
    for (const Placement& placement : match.layout) spend_start_at(context, placement.event);
    spend_start_at(context, goal.last);
  }
  on_match_(match);
}

EventTime Matcher::next_deadline(const KeyState& state) const {
  if (state.context() == nullptr) return state.lone_run().start + options_.within;
  const StartQueue& starts = state.context()->starts;
  // PREV reaches back as far as a window does.
  return (starts.empty() ? state.context()->extras->recent_time : starts[starts.oldest()].time) +
         options_.within;
}

void Matcher::expire(KeyState& state, EventTime time, Observer* observer) {
  while (!state.empty() && next_deadline(state) <= time) {
    if (state.context() == nullptr && observer == nullptr && !keeps_log_) {
      const LoneRun run = std::exchange(state, {}).lone_run();
      automaton_.is_armed(run.state)
          ? on_match_({{run.numbers}, {run.start, run.sequence}, run.start + options_.within})
          : void(++counters_.expired);
      return;
    }
    Context& context = unpack(state);
    context.starts.empty() ? context.extras->recent_rows.clear() : expire_oldest(context, observer);
    pack(state);
  }
}

Serial Matcher::search_absence(Context& context, Serial start) {
  std::unique_ptr<AbsenceSearch>& search = context.extras->absence_search;
  if (!search) search = std::make_unique<AbsenceSearch>(context.extras->log, *conditions_);
  Serial end = 0;
  conditions_->ignoring_failures([&] { end = search->find(start); });
  return end;
}

void Matcher::expire_oldest(Context& context, Observer* observer) {
  const StartId id = context.starts.oldest();
  const Start start = context.starts[id];
  StateId state = kNoThreads;  // Of any run that it is in.
  Serial covered = 0;          // The most that an armed one covers.
  drop_through(context, id, [&](Run& run) {
    conditions_->count_tests(1);
    if (!run.links.empty()) {
      run.drop_links_through(start.serial);
      return false;
    }
    if (automaton_.origin(run.state) != start.origin) return false;
    state = run.state;
    if (!automaton_.is_armed(run.state) || run.starts.first_covers() < covered) return false;
    if (run.starts.first_covers() > covered) surviving_bindings_.clear();
    covered = run.starts.first_covers();
    // Bindings that the absence does not read are all alike.
    return needs_layout(context, start) &&
           !surviving_bindings_.emplace_back(conditions_->final_bindings(run.bindings)).empty();
  });

  if (!start.is_spent && context.extras && start.serial < context.extras->sampled_until &&
      context.is_logged(id)) {
    covered = search_absence(context, start.serial);
    surviving_bindings_.clear();
  }

  StartId last = id;
  if (state == kNoThreads || start.is_spent) {
    // It has been dealt with.
  } else if (covered == 0) {
    ++counters_.expired;
    if (observer != nullptr) observer->on_expiry(start, state);
  } else if (options_.after_match != AfterMatch::kKeepOthers || covered == start.serial ||
             context.with_extras().reported_ends.insert(covered).second) {
    report(context, id, start.time + options_.within, {start.serial, covered, surviving_bindings_});
    if (options_.after_match == AfterMatch::kSkip) last = context.starts.last_through(covered);
  }
  if (last > id) drop_through(context, last, [](const Run& /*run*/) { return false; });
  std::erase_if(context.runs, [](const Run& run) { return run.starts.empty(); });
  context.starts.drop_through(std::max(last, id));
}

}  // namespace ep::pattern
