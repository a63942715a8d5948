// Finds the matches of a pattern among events that come in order of time.
//
// Each context has a few *runs*: a state of the automaton, and the set of starts that have led to it. An
// event steps each run once, and runs that have become equal are merged, so the work for an event depends on
// the pattern and not on how many starts the window holds. Where a condition reads an earlier event, runs
// also differ in their bindings, and a Crowd finds those that an event concerns.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/base/size.hpp"
#include "core/engine/watermarks.hpp"
#include "operators/detect/pattern/automaton.hpp"
#include "operators/detect/pattern/contexts.hpp"
#include "operators/detect/pattern/layout.hpp"
#include "operators/detect/pattern/start_log.hpp"

namespace ep::pattern {

enum class AfterMatch { kSkip, kEvery };

// Holds views, which die when the call that passed it returns.
struct Match {
  std::string_view key;
  StartId order = 0;  // Of first events.
  EventTime start;
  EventTime end;                      // The last event's time, or the deadline of an absence.
  std::span<const Placement> layout;  // If asked for.
};

class Listener {
 public:
  enum class Change { kStarted, kAdvanced, kSetBack, kCancelled, kCompleted, kExpired };

  // What became of the partial matches of one run.
  struct Development {
    Change change = Change::kStarted;
    EventTime since;  // The earliest of their starts.
    bool several = false;
    TermSet awaited = 0;  // From now on; for one that expired, until now.
  };

  virtual ~Listener() = default;
  // Those of one time come in no particular order.
  virtual void on_match(const Match& match) = 0;
  // Only for the context that is traced.
  virtual void on_development(const Development& /*development*/) {}
};

class Matcher {
 public:
  // These change the cost and never the result. Tests lower them.
  struct Thresholds {
    // A context with more runs than this that have bindings gets a Crowd.
    std::size_t crowd = 16;
    // An automaton that grows by more than this forgets the states that no run is in.
    std::size_t automaton_bytes = 32 * kMiB;
  };

  struct Options {
    Duration within{};
    AfterMatch after_match = AfterMatch::kSkip;
    bool with_layouts = false;
    std::optional<Key> traced;
    Thresholds thresholds;
  };

  struct Counters {
    std::uint64_t started = 0;
    std::uint64_t expired = 0;  // Partial matches that ran out of time.
  };

  // The references must outlive this object.
  Matcher(const Pattern& pattern, Conditions& conditions, const Options& options, Listener& listener);

  // The terms that a match can begin with.
  TermSet openers() const { return openers_; }
  // Whether an event that stands for no term can make a difference.
  bool minds_every_event() const { return automaton_.minds_adjacency() || conditions_->uses_previous(); }
  bool is_traced(const Key& key) const { return options_.traced && *options_.traced == key; }

  // Closes the windows that `watermark` has passed, and reports the absences among them.
  void expire(EventTime watermark) {
    while (!starts_.empty() && has_passed(watermark, deadline_of(starts_.first()))) expire_first();
  }

  // The next event, once expire() has been called with its time. It may stand for `terms`, as far as
  // Conditions::screen() can tell. Returns why one of its conditions failed to evaluate, if one did.
  std::optional<std::string> step(EventTime time, const Key& key, TermSet terms, Payload& payload);

  // Most of a step's time would go to three cache misses, each of which leads to the next. Call these in
  // turn, each for a batch of the coming events.
  void prefetch_slot(const Key& key) const { contexts_.prefetch_slot(key); }
  void prefetch_context(const Key& key) const { prefetch(&contexts_.guess(key)); }
  void prefetch_runs(const Key& key) const {
    const Context& context = contexts_.guess(key);
    prefetch(context.runs.data());
    starts_.prefetch_start(context.newest);
  }

  std::size_t contexts() const { return contexts_.size(); }
  bool empty() const { return contexts_.size() == 0 && starts_.empty(); }
  const Counters& counters() const { return counters_; }

  // These two walk all of the state. The second calls `visit(key, bytes)` for each context.
  std::size_t bytes() const;
  void for_each_context(const std::function<void(const Key&, std::size_t)>& visit) const;
  // At least what bytes() has grown by since the last call.
  std::size_t take_growth() { return std::exchange(growth_, 0); }

  void save(StateWriter& out) const;
  // Replaces the state.
  void restore(StateReader& in);

 private:
  // matcher.cpp
  void add_start(EventTime time, ContextId id, bool opens);
  void step_runs(Context& context, TermSet terms, bool traced);
  void step_run(Run& run, TermSet terms, const Context* traced);
  void follow(Run& run, Branch branch);
  void merge_runs(Context& context);
  void gather_crowd(Context& context);
  void report_finished(Context& context, EventTime time);
  void report(Context& context, StartId start, EventTime end, const LayoutSearch::Goal& goal);
  void prefetch_expiring() const;
  void expire_first();
  void expire_oldest(Context& context);
  template <typename Visit>
  void drop_through(Context& context, StartId start, Visit visit);
  void skip_starts_through(Context& context, Serial event);
  void tidy(ContextId id);
  void tell_of_step(const Run& run, TermSet terms, const Transition& transition, const Context& context);
  EventTime deadline_of(StartId start) const { return starts_[start].time + options_.within; }

  // matcher_state.cpp
  void shrink_automaton();
  void restore_context(StateReader& in, std::vector<StateId>& states);

  const Pattern* pattern_;
  Conditions* conditions_;
  Options options_;
  Listener* listener_;
  bool ends_in_absence_;

  Automaton automaton_;
  TermSet openers_;
  std::size_t automaton_limit_;
  Contexts contexts_;
  StartLog starts_;
  Serial serial_ = 0;
  Counters counters_;
  std::size_t growth_ = 0;

  // Working memory.
  struct Sighting {
    Serial serial = 0;
    std::size_t run = 0;
  };
  std::vector<Sighting> sightings_;  // For each state: its first run after the event in hand.
  std::vector<Run> forks_;
  std::vector<StartSet> finished_;
  std::vector<std::string> surviving_bindings_;
  LayoutSearch layouts_;
};

}  // namespace ep::pattern
