// Finds the matches of a pattern among the events of one key, which come in order of time.
//
// A key's context has a few *runs*: a state of the automaton, and the set of starts that have led to it. An
// event steps each run once, and runs that have become equal are merged, so the work for an event depends on
// the pattern and not on how many starts the window holds. Where a condition reads an earlier event, runs
// also differ in their bindings, and a RunIndex finds those that an event concerns.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "core/base/size.hpp"
#include "operators/detect/matcher/automaton.hpp"
#include "operators/detect/matcher/context.hpp"
#include "operators/detect/matcher/layout.hpp"

namespace ep::pattern {

// Which other partial matches of its key a match discards.
enum class AfterMatch {
  kSkip,        // All that start at or before its last event.
  kKeepOthers,  // Those that start at one of its events, or end at its last.
  kEvery,       // None.
};

// An event as the matcher needs it.
struct Arrival {
  TermSet terms = 0;  // Those that it may stand for, as far as Conditions::screen() can tell.
  KeySpelling spelling;
  EventRows rows;
};

// Holds views, which die when the call that passed it returns.
struct Match {
  const KeySpelling& spelling;
  Start start;
  EventTime end;                      // The last event's time, or the deadline of an absence.
  std::span<const Placement> layout;  // If asked for.
};

// Is told what becomes of the runs of a key. Only a key that is traced has one.
class Observer {
 public:
  virtual ~Observer() = default;
  // `run` is about to follow `transition`.
  virtual void on_step(const Context& context, const Run& run, TermSet terms,
                       const Transition& transition) = 0;
  virtual void on_expiry(const Start& start, StateId state) = 0;
};

class Matcher {
 public:
  // Tests lower these.
  struct Thresholds {
    // A context with more runs than this that have bindings gets a RunIndex.
    std::size_t unindexed_runs = 16;
    // An automaton that grows by more than this forgets the states that no run is in.
    std::size_t automaton_bytes = 32 * kMiB;
  };

  struct Options {
    Duration within{};
    AfterMatch after_match = AfterMatch::kSkip;
    bool with_layouts = false;
    Thresholds thresholds;
  };

  struct Counters {
    std::uint64_t started = 0;
    std::uint64_t expired = 0;  // Partial matches that ran out of time.
  };

  // The references must outlive this object.
  Matcher(const Pattern& pattern, Conditions& conditions, const Options& options,
          std::function<void(const Match&)> on_match);

  // The terms that a match can begin with.
  TermSet openers() const { return openers_; }
  const Automaton& automaton() const { return automaton_; }
  Counters& counters() { return counters_; }
  bool needs_only_terms() const { return needs_only_terms_; }
  const Counters& counters() const { return counters_; }

  // Matches the next event, once every window that closes before `time` has expired. `sequence` is passed on
  // in Start. Conditions::take_failure() then tells whether the event is to be rejected.
  void step(KeyState& state, Arrival& arrival, EventTime time, std::uint64_t sequence, Observer* observer);

  // The time at which expire() next has something to do. It never moves back while the state is not empty.
  EventTime next_deadline(const KeyState& state) const;
  // Closes the windows whose deadline is `time` or earlier, and reports the absences among them.
  void expire(KeyState& state, EventTime time, Observer* observer);

  // Defined in saved_state.cpp.
  void save(const KeyState& state, StateWriter& out) const;
  void restore(KeyState& state, StateReader& in);
  // Some patterns have more states than memory can hold. To shrink the automaton, call begin_shrinking(),
  // then carry_over() for every key, then end_shrinking().
  bool should_shrink() const { return automaton_.table_size() > automaton_limit_; }
  void begin_shrinking();
  void carry_over(KeyState& state);
  void end_shrinking();

 private:
  // matcher.cpp
  bool step_packed(KeyState& state, const Arrival& arrival, EventTime time, std::uint64_t sequence);
  Context& unpack(KeyState& state);
  void pack(KeyState& state);
  void step_runs(Context& context, TermSet terms, Observer* observer);
  void step_run(Context& context, Run& run, TermSet terms, Observer* observer);
  TermSet begin_sampling(Context& context) const;
  void take_transition(Context& context, Run& run, TermSet terms, Observer* observer);
  void fork_tails(Context& context, const Run& run, TermSet terms, Observer* observer);
  void add_fork(const Context& context, const Run& run, const Fork& fork);
  Serial waiting_since(const Context& context, const Fork& fork) const {
    return contains(conditions_->before_postponed(), fork.source) ? context.serial : 0;
  }
  bool drop_spent_starts(const Context& context, Run& run) const;
  void finish(Run& run);
  void index_runs(Context& context);
  void merge_runs(Context& context);
  void span_hole(const Context& context, Run& one, Run& other) const;

  // links.cpp
  void add_linked_fork(const Context& context, const Fork& fork);
  void follow_links(Context& context);

  // reporting.cpp
  template <typename Visit>
  void for_each_finished(Context& context, Visit visit);
  void report_finished(Context& context, EventTime time);
  void report(Context& context, StartId start, EventTime end, const LayoutSearch::Goal& goal);
  bool needs_layout(const Context& context, const Start& start) const;
  Serial search_absence(Context& context, Serial start);
  void expire_oldest(Context& context, Observer* observer);

  const Pattern* pattern_;
  Conditions* conditions_;
  Options options_;
  std::function<void(const Match&)> on_match_;
  bool ends_in_absence_;
  // Those whose events may lie inside a match, if it discards the partial matches that start there.
  TermSet inner_terms_;
  bool keeps_log_;
  bool needs_only_terms_;  // No condition is deferred, and no layout is needed.
  bool binds_;             // Runs fork to bind events, and may be many.

  Automaton automaton_;
  std::optional<Automaton> old_automaton_;  // While it shrinks.
  TermSet openers_;
  std::size_t automaton_limit_;
  Counters counters_;

  // The rest is working memory.
  struct FirstRun {
    std::uint64_t merge = 0;
    std::size_t run = 0;
  };
  std::vector<FirstRun> first_runs_;  // For each state: its first run in the merge with that number.
  std::uint64_t merges_ = 0;
  std::vector<std::unique_ptr<Context>> spare_contexts_;
  std::vector<Run> forks_;
  struct Finished {
    StartSet starts;
    Origin origin = 0;
  };
  std::vector<Finished> finished_;
  std::vector<Link> finished_links_;
  std::vector<std::string> surviving_bindings_;
  LayoutSearch layouts_;
};

}  // namespace ep::pattern
