// In `a -> b[v > a.v] -> c[v < b.v]`, each b may satisfy any of the waiting a, and listing them for every b
// would take quadratic time, as it would under `b[ip = a.ip]` with few addresses. So b is a *postponed*
// reader: its fork gets a Link to the event instead.
//
// The runs that wait for such a reader never change, so the list can still be made when the fork completes.
// Their starts are then spent and the runs are gone, so each is listed once. They may have links too.
#include "operators/detect/matcher/matcher.hpp"

namespace ep::pattern {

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
  std::vector<Run> found;
  while (!finished_links_.empty()) {
    const Link link = finished_links_.back();
    finished_links_.pop_back();
    // If its event is gone, so are all of its starts.
    const EventLog::Entry* const entry = context.extras->log.find(link.event);
    if (entry == nullptr) continue;
    conditions_->focus(entry->rows, link.event);
    conditions_->ignoring_failures([&] { context.extras->index.take_linked(link, automaton_, found); });
    for (Run& run : found) {
      if (drop_spent_starts(context, run)) finish(run);
    }
    found.clear();
  }
}

}  // namespace ep::pattern
