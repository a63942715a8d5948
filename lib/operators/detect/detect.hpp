// ep-detect: puts typed events in order of time, has them matched, and writes the matches.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/engine/operator.hpp"
#include "core/engine/reorder_buffer.hpp"
#include "core/engine/watermarks.hpp"
#include "operators/common/idle_mode.hpp"
#include "operators/common/stall_watch.hpp"
#include "operators/common/state_limit.hpp"
#include "operators/detect/detect_diagnosis.hpp"
#include "operators/detect/detect_output.hpp"
#include "operators/detect/pattern/classifier.hpp"
#include "operators/detect/pattern/matcher.hpp"
#include "operators/detect/pattern/selection.hpp"

namespace ep::operators {

class Detect final : public Operator, private pattern::Listener {
 public:
  enum class AtEnd { kHold, kFire };

  struct Options {
    std::string pattern;
    Duration within{};
    pattern::Classifier::Options types;
    std::vector<pattern::Named> select;
    bool events = false;
    pattern::AfterMatch after_match = pattern::AfterMatch::kSkip;
    IdleMode mode = IdleMode::kRealTime;
    AtEnd at_end = AtEnd::kHold;
    std::optional<std::string> trace;
    std::uint64_t max_state = UINT64_MAX;
    // Whether to keep all of an event while a condition may still reject it.
    bool keeps_rejected = false;
    pattern::Matcher::Thresholds thresholds;
  };

  // Throws UsageError.
  Detect(const sql::Language& language, Options options);

  const json::Projection& projection() const override { return projection_; }
  void on_start(const StreamInfo& info, Output& out) override;
  void on_event(const Event& event, ProcessingTime now, Output& out) override;
  void on_watermark(Mark mark, ProcessingTime now, Output& out) override;
  void on_idle(Mark mark, ProcessingTime now, Output& out) override;
  std::optional<ProcessingTime> deadline() const override;
  void on_timer(ProcessingTime now, Output& out) override;
  void on_input_end(std::size_t input, Ending ending, Output& out) override;
  void on_end(Ending ending, Output& out) override;

  bool has_state() const override { return true; }
  void save(StateWriter& out) const override;
  void restore(StateReader& in) override;
  void report(Stats& stats) const override;

  const pattern::Pattern& pattern() const { return pattern_; }
  bool holds_nothing() const { return waiting_.empty() && matcher_.empty(); }

 private:
  // An event that waits for the watermark.
  struct Arrival {
    struct Details {
      pattern::Payload payload;
      StoredEvent origin;  // For messages.
      pattern::TermSet typed = 0;
    };

    pattern::Key key;
    pattern::TermSet terms = 0;
    std::unique_ptr<Details> details;  // Only if the command has a use for them.

    std::size_t owned_bytes() const;
    void save(StateWriter& out) const;
    void restore(StateReader& in);
  };

  // What becomes of the matches that the matcher finds.
  enum class Phase {
    kRunning,
    kStopping,   // Events may be missing, so no absence is certain.
    kUndecided,  // Time has run out with the input.
  };

  void on_match(const pattern::Match& match) override;
  void on_development(const Development& development) override;

  void admit(const Event& event, const pattern::Classifier::Role& role, pattern::TermSet terms);
  void keep_details(const Event& event, pattern::TermSet typed, Arrival& arrival);
  void refuse_late(const Event& event, Output& out);
  void advance(Output& out);
  void match_waiting(EventTime watermark);
  void match(EventTime time, Arrival& arrival);
  void write_trace(const std::string& line);
  void settle_undecided(Ending ending, Output& out);
  void warn_of_commits(Output& out);
  void check_state(std::size_t growth);
  std::size_t bytes() const;
  [[noreturn]] void fail_for_size() const;

  Options options_;
  pattern::Pattern pattern_;
  json::Projection projection_;
  pattern::Classifier classifier_;
  pattern::Conditions conditions_;
  pattern::Selection selection_;
  std::optional<pattern::Key> traced_;
  pattern::Matcher matcher_;
  bool minds_every_event_;
  bool needs_details_;

  Watermarks watermarks_;
  EventTime newest_ = kBeginningOfTime;
  ReorderBuffer<Arrival> waiting_;
  MatchWriter writer_;
  Phase phase_ = Phase::kRunning;
  StateLimit limit_;

  Output* out_ = nullptr;
  StreamInfo info_;
  Diagnosis diagnosis_;
  StallWatch stall_watch_;
  std::optional<ProcessingTime> spelling_check_;
  std::uint64_t matches_ = 0;
  std::uint64_t undecided_ = 0;
  std::uint64_t untyped_ = 0;
  std::uint64_t trace_lines_ = 0;

  std::vector<pattern::TermSet> screened_;
  pattern::Payload no_payload_;
};

}  // namespace ep::operators
