// One pattern with its options: what it needs of an event, and what it does with the state of a key.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/engine/keyed_operator.hpp"
#include "operators/detect/cost_watch.hpp"
#include "operators/detect/diagnosis.hpp"
#include "operators/detect/match_writer.hpp"
#include "operators/detect/payload.hpp"
#include "operators/detect/tie_watch.hpp"
#include "operators/detect/trace.hpp"
#include "operators/types/classifier.hpp"

namespace ep::detect {

using pattern::AfterMatch;
using pattern::KeyState;
using pattern::TermSet;

enum class AtEnd { kHold, kFire };

struct RuleOptions {
  std::string name;  // Empty outside a rule file.
  std::string pattern;
  std::optional<Duration> within;
  types::Options types;
  std::vector<types::Named> select;
  bool events = false;
  std::optional<AfterMatch> after_match;  // By default it follows from the pattern.
  AtEnd at_end = AtEnd::kHold;

  std::optional<std::string> trace;
  // Whether to keep all of an event while a condition may still reject it.
  bool keeps_rejected = false;
  std::uint64_t max_tests = CostWatch::kDefaultMaxTests;
  pattern::Matcher::Thresholds thresholds;
};

// Returns `message` with the name of its rule in front, if there is one.
std::string in_rule(std::string_view name, std::string_view message);

class Rule {
 public:
  struct Counters : pattern::Matcher::Counters {
    std::uint64_t matches = 0;
    std::uint64_t undecided = 0;
    std::uint64_t left_out = 0;  // Undecided absences that were not written.

    void add(const Counters& other);
    void report(Stats& stats) const;
    void warn_of_left_out(Ending ending, Output& out) const;
  };

  // `position` orders its matches among those of other rules. `expressions` must outlive it. Throws
  // UsageError.
  Rule(RuleOptions options, std::size_t position, types::SharedExpressions& expressions);
  Rule(const Rule&) = delete;

  const RuleOptions& options() const { return options_; }
  const pattern::Pattern& pattern() const { return pattern_; }
  const pattern::Conditions& conditions() const { return conditions_; }
  std::size_t key_parts() const { return types::count_key_parts(options_.types, type_names_.front()); }
  AfterMatch after_match() const { return after_match_; }
  std::string explain() const;

  // The distinct types that the pattern names, and the terms of each.
  const std::vector<std::string>& type_names() const { return type_names_; }
  TermSet terms_of(std::size_t type) const { return terms_by_type_[type]; }
  // Whether an event that stands for no term can make a difference by its mere presence, or by its content.
  bool minds_adjacency() const { return minds_adjacency_; }
  bool reads_every_event() const { return reads_every_event_; }

  // The terms for which it reads more of an event than its type and its time.
  TermSet terms_with_content() const { return terms_with_content_; }
  // Whether that may be more than the properties in the projection.
  bool reads_whole_events() const {
    return selection_.reads_whole_events() || conditions_.reads_whole_events() ||
           (options_.keeps_rejected && conditions_.fallible() != 0);
  }
  json::Usage carries() const {
    return reads_whole_events() || trace_ ? json::Usage::whole() : json::Usage{};
  }

  // Returns what to send of an event whose types are those of `typed`, or null if it can make no difference.
  // The result dies at the next call. Throws RecordError.
  Payload* make_payload(const Event& event, const types::Role& role, TermSet typed) {
    const TermSet terms = conditions_.screen(event, typed);
    return terms != 0 || minds_adjacency_ || reads_every_event_ ? &fill_payload(event, role, typed, terms)
                                                                : nullptr;
  }

  // Whether an event that may stand for `terms` makes a difference to a key that has no state.
  bool opens_key(TermSet terms) const {
    return (terms & matcher_.openers()) != 0 || reads_every_event_ || diagnosis_.observes(terms) ||
           ties_.observes(terms);
  }
  void on_start(const StreamInfo& info) {
    if (info.live) cost_.never_fail();
  }
  void on_arrival(Payload& payload, KeyState& state, Step& step);
  // For an event at an earlier `rank`, which completes no match.
  void catch_up(Payload& payload, Rank rank, KeyState& state, Step& step);
  void on_timer(KeyState& state, Step& step);
  // For the deadline of a state, and for saving, restoring and shrinking it.
  pattern::Matcher& matcher() { return matcher_; }
  const pattern::Matcher& matcher() const { return matcher_; }

  // Traces a late event, if it has the key in question. `classifier` is this rule's.
  void on_late(const Event& event, Duration behind, types::Classifier& classifier, Output& out);
  void absorb(Rule& replica);
  // Warns of the likely reason if nothing matched. `census` is that of its classifier.
  void on_end(const types::Census& census, Output& out) const;
  void warn_of_ties(Output& out);
  void stop_diagnosing() { diagnosis_.close(); }

  Counters counters() const;

 private:
  Payload& fill_payload(const Event& event, const types::Role& role, TermSet typed, TermSet terms);
  pattern::Observer* begin_step(const KeyState& state, Step& step, const Payload* payload);
  void check_cost(CostWatch::After after);
  void check_step(const Payload& payload);
  void on_match(const pattern::Match& match);

  RuleOptions options_;
  types::SharedExpressions& expressions_;
  pattern::Pattern pattern_;
  pattern::Conditions conditions_;
  pattern::Selection selection_;
  AfterMatch after_match_;
  pattern::Matcher matcher_;
  MatchWriter writer_;
  Diagnosis diagnosis_;
  TieWatch ties_{pattern_, matcher_.openers()};
  CostWatch cost_;
  std::optional<Trace> trace_;

  std::vector<std::string> type_names_;
  std::vector<TermSet> terms_by_type_;
  TermSet all_terms_;
  TermSet terms_with_content_;
  bool minds_adjacency_;
  bool reads_every_event_;
  bool needs_rows_;
  bool may_be_costly_;
  Duration rank_offset_;
  Counters counters_;

  Payload payload_;
  Step* step_ = nullptr;
  const KeyState* state_ = nullptr;  // Of that step.
};

}  // namespace ep::detect
