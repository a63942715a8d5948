// ep-batch: gathers events into arrays.
#pragma once

#include <optional>
#include <string>

#include "core/base/size.hpp"
#include "operators/common/clock.hpp"
#include "operators/common/members.hpp"
#include "operators/common/nesting.hpp"

namespace ep::operators {

struct OpenBatch {
  std::uint64_t count = 0;
  Buffer text;  // Lacks the closing brackets.
  EventTime oldest = kEndOfTime;
  std::optional<EventTime> newest;
  std::string stream;  // Empty unless all its events agree.
};

class Batch final : public KeyedOperator<OpenBatch> {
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

  Needs needs() const override;
  const json::Projection& projection() const override { return reads_nothing_; }
  void on_start(const StreamInfo& info) override;
  void route(const Event& event, Router& router) override;
  void on_arrival(StateReader& payload, OpenBatch& batch, Step& step) override;
  void on_timer(OpenBatch& batch, Step& step) override { write(batch, step); }
  EventTime output_watermark(EventTime watermark) const override;
  void on_end(Ending ending, std::size_t keys, Output& out) override;
  std::string advice_on_size() const override { return "A smaller --count holds less"; }
  void save_state(const OpenBatch& batch, StateWriter& out) const override;
  void restore_state(OpenBatch& batch, StateReader& in) override;

 private:
  void write(OpenBatch& batch, Step& step);

  Options options_;
  json::Projection reads_nothing_;
  MemberName name_;
  Nesting nesting_;
  const OpenBatch* batch_ = nullptr;  // The state of the one key, which is never forgotten.
};

}  // namespace ep::operators
