// ep-batch: gathers events into arrays.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "core/base/size.hpp"
#include "operators/common/clocked.hpp"
#include "operators/common/members.hpp"
#include "operators/common/nesting.hpp"

namespace ep::operators {

class Batch final : public ClockedOperator {
 public:
  struct Options {
    std::uint64_t count = 1;
    std::optional<Duration> timeout;
    std::string as = "events";
    Clock clock = Clock::kAutomatic;
    std::size_t max_record = 64 * kMiB;  // A batch leaves early rather than grow too long for the next tool.
  };

  // Throws UsageError.
  explicit Batch(const Options& options);

  void on_start(const StreamInfo& info, Output& out) override;

 private:
  void process(const Event& event, Output& out) override;
  Instant next_timer() const override { return due_.value_or(kNever); }
  void fire_timer(Output& out) override { write(out); }
  EventTime oldest_held() const override { return oldest_; }
  void finish(Ending ending, Output& out) override;
  void save_state(StateWriter& out) const override;
  void restore_state(StateReader& in) override;

  void open(const Event& first);
  void write(Output& out);

  Options options_;
  MemberName key_;
  Nesting nesting_;

  // The open batch.
  std::uint64_t count_ = 0;
  Buffer text_;  // Lacks the closing brackets.
  std::optional<Instant> due_;
  EventTime oldest_ = kEndOfTime;
  std::optional<EventTime> newest_;
  std::string stream_;  // Empty unless all its events agree.
};

}  // namespace ep::operators
