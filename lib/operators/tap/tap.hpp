// ep-tap: watches a stream go by, and marks its events if asked.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "core/engine/operator.hpp"
#include "operators/common/members.hpp"
#include "operators/common/nesting.hpp"

namespace ep::operators {

// Appends "event: OP(n)" to an array in each event.
class HistoryAppender {
 public:
  // Throws UsageError.
  HistoryAppender(std::string_view name, std::string_view operation, json::Projection& projection);

  // The event's object with one more entry. Dies at the next call. Throws RecordError.
  std::string_view extend(const Event& event, std::uint64_t count);

 private:
  void append_entry(std::string_view number, std::uint64_t count);

  MemberName key_;
  json::Slot slot_;
  std::string entry_start_;  // Up to the number.
  Buffer object_;
  Buffer scratch_;
};

class Tap final : public Operator {
 public:
  struct Options {
    bool number = false;
    std::optional<std::pair<std::string, std::string>> history;  // A name and an operation.
    std::optional<Duration> every;
  };

  // Throws UsageError.
  explicit Tap(const Options& options);

  const json::Projection& projection() const override { return projection_; }
  void on_start(const StreamInfo& info, Output& /*out*/) override { nesting_ = Nesting{info.framed}; }
  void on_event(const Event& event, ProcessingTime now, Output& out) override;
  void on_watermark(Mark mark, ProcessingTime now, Output& out) override;
  void on_idle(Mark mark, ProcessingTime now, Output& out) override;
  void on_tombstone(const Control& tombstone, std::size_t /*input*/, Output& out) override {
    out.control(tombstone);
  }
  std::optional<ProcessingTime> deadline() const override;
  void on_timer(ProcessingTime now, Output& out) override;
  void say_totals(Output& out) const override;

  bool passes_events_on() const override { return !has_state(); }
  bool has_state() const override { return options_.number || history_; }
  void save(StateWriter& out) const override { out.number(count_); }
  void restore(StateReader& in) override { count_ = in.number(); }

 private:
  std::string_view numbered(std::string_view object);
  std::string describe_watermark() const;

  Options options_;
  json::Projection projection_;
  std::optional<HistoryAppender> history_;
  Nesting nesting_;
  Buffer object_;

  std::uint64_t count_ = 0;
  std::optional<EventTime> watermark_;
  std::optional<ProcessingTime> interval_start_;
  std::uint64_t interval_count_ = 0;
};

}  // namespace ep::operators
