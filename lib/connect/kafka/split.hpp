// One partition as a split of the source. It has the next message ready, and tells the listener how far the
// watermark may go: whether the partition has a backlog, what that holds, and whether it is read to its end.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "connect/kafka/backlog.hpp"
#include "connect/source/feed.hpp"

namespace ep::kafka {

class Split {
 public:
  struct Context {
    PartitionReader::Context reading;
    FetcherPool& fetchers;
    source::FeedListener& listener;
    bool is_live;
    // For backlogs, which are not scanned if `times` is null.
    source::TimeScanner* times;
    FetcherPool* scanning_fetchers;
    std::function<std::shared_ptr<SpoolFile>()> spool_file;
    source::WatermarkPlan::Builder empty_plan;
  };

  // What lies before `end` is a backlog.
  Split(const Context& context, Cursor& cursor, Offset end);

  // Never waits. Returns whether reader() has a head that may be passed on. Throws Failure.
  bool find_head(ProcessingTime now);
  PartitionReader& reader() { return *reader_; }
  bool has_gap() const { return reader_->gap() != Gap::kNone; }
  Cursor& cursor() const { return cursor_; }

  // The partition ends at `end`, and what lies before `backlog_end` has waited long enough to be a backlog.
  void set_ends(Offset end, Offset backlog_end);
  // Drops what was prefetched, and reads on from the cursor, which may have been moved forward.
  void restart();
  // The cursor has been moved back, to the start of a new log that ends at `end`.
  void start_over(Offset end);

  // Whether each message before `end` has been passed on, or is in a backlog whose times are known.
  bool accounts_for(Offset end) const {
    return reader_->read_to() >= end || (backlog_ && !scan_to_ && backlog_->scanned_to() >= end);
  }

  // These are for a split without a head.
  // Whether other splits should wait for its next message, to keep the order of timestamps.
  bool is_awaited(ProcessingTime now);
  // `is_end_current` says whether the brokers have just confirmed the end that was set.
  void update_caught_up(bool is_end_current);
  std::string why_behind() const;

  Offset left_to_scan() const {
    return scan_to_ ? std::max<Offset>(*scan_to_ - backlog_->scanned_to(), 0) : 0;
  }

 private:
  bool is_in_place() const { return !reader_->is_verifying() && !has_gap(); }
  void begin_backlog(const std::shared_ptr<Spool>& spool);
  void end_backlog();
  bool scan();
  bool promise(ProcessingTime now);
  void set_caught_up(bool caught_up);

  const Context& context_;
  Cursor& cursor_;
  bool caught_up_ = false;
  Offset end_ = 0;
  Offset backlog_end_ = 0;
  std::optional<Offset> scan_to_;  // No message is passed on before the scan has got there.
  EventTime promised_ = kBeginningOfTime;
  Offset next_promise_ = 0;  // What was promised holds for the messages before it.
  std::optional<ProcessingTime> awaited_since_;
  std::optional<PartitionReader> reader_;
  std::unique_ptr<Backlog> backlog_;
};

}  // namespace ep::kafka
