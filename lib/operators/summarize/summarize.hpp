// ep-summarize: keeps a summary for each key, from its first event until it closes.
#pragma once

#include <cstdint>
#include <limits>
#include <list>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/engine/foresighted.hpp"
#include "operators/common/clocked.hpp"
#include "operators/common/keyed_list.hpp"
#include "operators/summarize/summary.hpp"

namespace ep::operators {

class Summarize final : public ClockedOperator, public Foresighted {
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
    std::uint64_t max_state = std::numeric_limits<std::uint64_t>::max();
  };

  // Throws UsageError.
  Summarize(const Options& options, const sql::Language& language);

  const json::Projection& projection() const override { return projection_; }
  void report(Stats& stats) const override;

  bool wants_foresight() const override;
  void foresee(std::span<const Event> events) override;

 private:
  struct Open;
  using Item = KeyedList<Open>::Item;

  struct Closing {
    Instant time;
    Item* item;
  };
  // How many summaries that are still to be written had their last timely event after each input watermark.
  // None is older than that watermark, so it may pass and the next may not.
  using Holds = std::map<EventTime, std::size_t>;

  struct Open {
    Summary summary;
    Instant last_event;
    std::optional<std::list<Closing>::iterator> closing;  // Once it is complete.
    std::optional<Holds::iterator> hold;
    std::size_t bytes = 0;

    // What Summary::prefetch_contents() reads.
    void prefetch_parts() const;
  };

  void process(const Event& event, Output& out) override;
  Instant next_timer() const override;
  void fire_timer(Output& out) override;
  EventTime oldest_held() const override;
  void finish(Ending ending, Output& out) override;
  void save_state(StateWriter& out) const override;
  void restore_state(StateReader& in) override;

  Instant next_expiry() const;
  Instant next_closing() const { return closings_.empty() ? kNever : closings_.front().time; }
  Item& open(std::string_view key);
  void count_bytes(Item& item);
  void hold(Open& open, EventTime watermark);
  void release(Open& open);
  void close_at(Item& item, Instant time);
  void close(Item& item, Output& out);
  void complete_now(Item* known, Output& out);
  void forget(Item& item);
  void conclude(const Open& open, Output& out);
  void write(const Summary& summary, bool incomplete, Output& out);

  Options options_;
  json::Projection projection_;
  SummaryRules rules_;
  sql::Expression key_;
  sql::Expression complete_when_;
  Summary fresh_;     // What the first event of a key is drafted from.
  Summary fleeting_;  // Of a key whose first event completes it.
  Buffer key_bytes_;
  Buffer text_;
  std::vector<std::size_t> key_ends_;

  KeyedList<Open> open_;         // With --expire the one that is quiet longest comes first, else the oldest.
  std::list<Closing> closings_;  // The delay is constant, so they are in order of time.
  Holds holds_;
  std::uint64_t bytes_ = 0;
  std::uint64_t opened_ = 0;
  std::uint64_t completed_ = 0;
  std::uint64_t incomplete_ = 0;
};

}  // namespace ep::operators
