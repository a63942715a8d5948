// ep-summarize: keeps a summary for each key, from its first event until it closes.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "operators/common/clock.hpp"
#include "operators/common/key_expression.hpp"
#include "operators/summarize/summary.hpp"
#include "operators/summarize/watermark_holds.hpp"

namespace ep::operators {

struct OpenSummary {
  Summary summary;  // Its id is empty until it has had an event.
  // When its last event came. The sequence is that of its first, unless it can expire.
  Rank last_event;
  std::optional<Rank> closing;  // The timer for the end of --delay, once it is complete.
  WatermarkHolds::Hold hold;
};

class Summarize final : public KeyedOperator<OpenSummary> {
 public:
  enum class Emit { kEvery, kFinal };

  struct Options {
    std::string key;
    std::string complete_when;
    std::vector<Update> updates;
    Duration delay{};
    std::optional<Duration> expire;
    Emit emit = Emit::kEvery;
    Clock clock = Clock::kAutomatic;
  };

  // Throws UsageError.
  Summarize(const Options& options, const sql::Language& language);

  // An empty summary, which shows how many members of each kind there are.
  const Summary& blank() const { return blank_; }

  Needs needs() const override {
    Needs needs = needs_on(options_.clock, Needs::Order::kEventTime);
    needs.prefetch_depth = 2;
    return needs;
  }
  const json::Projection& projection() const override { return projection_; }
  void route(const Event& event, Router& router) override;
  void on_arrival(StateReader& payload, OpenSummary& open, Step& step) override;
  void on_timer(OpenSummary& open, Step& step) override;
  void prefetch_state(const OpenSummary& open, int depth) const override {
    open.summary.prefetch(depth);
    if (depth == 1) open.hold.prefetch();
  }
  EventTime output_watermark(EventTime watermark) const override { return holds_.limit(watermark); }
  void save_state(const OpenSummary& open, StateWriter& out) const override;
  void restore_state(OpenSummary& open, StateReader& in) override;

  void absorb(KeyedLogic& replica) override;
  void on_end(Ending ending, std::size_t keys, Output& out) override;
  void report(Stats& stats, std::size_t keys, std::size_t waiting_events) const override;
  std::string show_key(std::string_view key) const override;
  std::string advice_on_size() const override;
  void save(StateWriter& out) const override;
  void restore(StateReader& in) override;

 private:
  void update(const Event& event, OpenSummary& open, Step& step);
  Rank next_timer(const OpenSummary& open) const;
  void write(const OpenSummary& open, bool incomplete, Step& step);
  void forget(OpenSummary& open, Step& step);

  Options options_;
  json::Projection projection_;
  SummaryRules rules_;
  KeyExpression key_;
  sql::Expression complete_when_;
  Summary blank_;
  std::vector<Summary> spare_;  // Closed ones, whose memory serves the next keys.
  json::Fields fields_;
  Buffer text_;

  WatermarkHolds holds_;
  std::uint64_t completed_ = 0;
  std::uint64_t incomplete_ = 0;
};

}  // namespace ep::operators
