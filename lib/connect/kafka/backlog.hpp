// Scans the messages that a partition already holds, ahead of its reader, so that the watermark never passes
// one of them. Only a WatermarkPlan of bounded size is kept in memory.
//
// A live partition grows meanwhile. So the scan goes on, and collects the next plan while the reader works
// through the present one. The backlog is over once the reader gets through a plan within a moment.
#pragma once

#include <optional>

#include "connect/kafka/partition_reader.hpp"
#include "connect/source/time_scanner.hpp"
#include "connect/source/watermark_plan.hpp"

namespace ep::kafka {

// Messages that have waited for this long are a backlog. Newer ones are the head of the stream.
inline constexpr Duration kBacklogAge = std::chrono::seconds{1};

class Backlog {
 public:
  // Scans from `cursor` on. `fetchers` are not the reader's, since a client has one position in a partition.
  // `spool` is the reader's, or null.
  Backlog(const PartitionReader::Context& context, FetcherPool& fetchers, const Cursor& cursor,
          source::WatermarkPlan::Builder empty_plan, const std::shared_ptr<Spool>& spool);

  // Scans some of what has arrived, without waiting. Returns whether it has reached `end`, or all that can be
  // read before it. Until then, call it again with the same `end`.
  bool scan(Offset end, source::TimeScanner& times);
  Offset scanned_to() const { return scanned_to_; }
  // After a scan to a fixed end: the offset from which all messages are too new for --to, if any is.
  Offset wanted_end() const { return has_failed_ ? kUnbounded : std::max(cursor_.first_too_new, wanted_to_); }

  // The oldest event time from `offset` on, or nothing if the backlog is over there. Offsets must not
  // decrease. The result is kBeginningOfTime if it is not known.
  std::optional<EventTime> oldest_from(Offset offset, ProcessingTime now);
  // After that: its answer stays the same before this offset, until the next scan.
  Offset next_step() const;

 private:
  void start_if_there_is_room();
  bool try_find_head();

  const PartitionReader::Context& context_;
  FetcherPool& fetchers_;
  std::weak_ptr<Spool> spool_;
  source::WatermarkPlan::Builder empty_plan_;
  Cursor cursor_;
  std::optional<PartitionReader> scanner_;
  Offset scanned_to_;
  Offset wanted_to_;
  bool has_started_ = false;
  bool has_failed_ = false;

  source::WatermarkPlan plan_;
  Offset plan_end_;
  std::optional<ProcessingTime> plan_began_;
  EventTime oldest_in_plan_ = kEndOfTime;
  source::WatermarkPlan::Builder next_plan_;
  EventTime oldest_in_next_plan_ = kEndOfTime;
};

}  // namespace ep::kafka
