// In `a -> b[v > a.v] -> c[v < b.v]`, each b may satisfy any of the waiting a, and listing them for every b
// would take quadratic time. So b is a *postponed* reader: its fork gets a Link to the event instead.
//
// The runs that wait for such a reader never change, so the list can still be made when the fork completes.
// Their starts are then spent and the runs are gone, so each is listed once. They may have links too.
#include <ranges>
#include <utility>

#include "operators/detect/matcher/matcher.hpp"

namespace ep::pattern {
namespace {

// Returns false if its event is gone, as all of its starts then are.
bool focus_on(const Link& link, const Context& context, Conditions& conditions) {
  const EventLog& log = context.extras->log;
  const std::size_t index = log.index_of(link.event);
  if (index == log.size() || log[index].serial != link.event) return false;
  conditions.focus(log[index].rows, link.event);
  return true;
}

}  // namespace

// Any open start may turn out to be one of its own.
void Matcher::add_linked_fork(const Context& context, const Fork& fork) {
  forks_.push_back({.state = fork.to,
                    .starts = StartSet{context.starts.oldest() - 1, context.starts.newest()},
                    .bindings = conditions_->bind(fork.source, {}),
                    .since = waiting_since(context, fork),
                    .links = {{context.serial, fork.source}}});
}

// Turns `finished_links_` into sets of starts.
void Matcher::follow_links(Context& context) {
  index_runs(context);
  merge_runs(context);
  // The event that completes the match is not to blame for a failure here.
  std::optional<std::string> failure = conditions_->take_failure();
  std::vector<Run> found;
  while (!finished_links_.empty()) {
    const Link link = finished_links_.back();
    finished_links_.pop_back();
    if (!focus_on(link, context, *conditions_)) continue;
    context.extras->index.take_linked(link, automaton_, found);
    for (Run& run : found) {
      if (drop_spent_starts(context, run)) finish(run);
    }
    found.clear();
  }
  conditions_->set_failure(std::move(failure));
}

// A final absence asks the other way round, for the last link that a start satisfies. It is 0 if none does.
Serial Matcher::last_link_from(Context& context, Serial start, std::string_view bindings) {
  const TermId reader = first_of(conditions_->postponed());
  const Comparison& inequality = conditions_->of(reader).inequalities.front();
  std::optional<std::string> failure = conditions_->take_failure();
  conditions_->focus_on_bindings(bindings);
  const double weight = inequality.bound_weight();
  Serial last = 0;
  std::size_t weighed = 0;
  for (Run& run : context.runs) {
    for (Link& link : run.links | std::views::reverse) {
      if (link.event <= std::max(start, last)) break;
      ++weighed;
      if (link.weight >= weight || !focus_on(link, context, *conditions_)) continue;
      link.weight = inequality.event_weight();
      if (conditions_->holds(reader, bindings)) last = link.event;
    }
  }
  conditions_->count_tests(weighed / kWeighingsPerTest);
  conditions_->set_failure(std::move(failure));
  return last;
}

}  // namespace ep::pattern
