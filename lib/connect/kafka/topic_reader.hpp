// Reads the chosen partitions from a position, and keeps that up to date. It follows what happens
// to their topics meanwhile: outages, new partitions, retention, and deletion.
#pragma once

#include <optional>
#include <set>
#include <string>

#include "connect/kafka/merger.hpp"
#include "connect/kafka/monitor.hpp"
#include "connect/kafka/outage.hpp"
#include "connect/kafka/plan.hpp"
#include "connect/kafka/writer_watch.hpp"

namespace ep::kafka {

// For messages that were stamped just before a --to in the future, and are still on their way.
inline constexpr Duration kArrivalTime = std::chrono::seconds{1};

class TopicReader {
 public:
  // All that is referred to outlives the reader.
  struct Options {
    const Config& config;
    const Subscription& subscription;
    source::FeedListener& listener;
    Warn warn;
    bool is_live;
    bool wants_headers;
    source::TimeScanner* times;  // Null if backlogs are not to be scanned.
    Duration lateness;
    WriterWatch* writers;  // Null unless the source is live.
  };

  // Connects, and finds what the partitions hold. Throws Failure.
  TopicReader(Options options, std::span<const Partition> partitions);

  Client& client() { return fetchers_.client_for_requests(); }
  bool reads(const Partition& partition) const { return partitions_.contains(partition); }
  const Extent& extent() const { return extent_; }
  // Before start(): the partitions reach at least this far, since transactions have ended.
  void note_readable(const Offsets& ends);
  // Where the partitions ended when the brokers were last asked.
  const Offsets& ends() const { return report_ ? report_->ends : extent_.latest; }

  // `position` outlives the reader. Throws Failure.
  void start(Position& position);
  // Returns when the first message can be read, or a stop is requested. Retention may work meanwhile. The
  // partitions that are to be read `from_beginning` then start later.
  void scan_backlog(const Partitions& from_beginning);
  Offset left_to_scan() const;
  // Call before the position is saved or handed to another reader.
  void settle_position() {
    if (merger_) merger_->note_last_messages();
  }

  source::Feed::Result next(formats::Message& message, source::SplitId& split);
  const int& descriptor() const { return descriptor_; }
  ProcessingTime deadline() const { return serve_at_; }
  std::string why_behind(source::SplitId split) const;
  // If so, a topic was deleted or made again, and a new reader must take over.
  bool must_reconnect() const { return must_reconnect_; }

 private:
  std::shared_ptr<SpoolFile> spool_file();
  void add_new_partitions(const Offsets& ends);
  void fix_ends(const Offsets& ends, ProcessingTime asked_at);
  void sweep(ProcessingTime now);
  void follow(const Monitor::Status& status, ProcessingTime now);
  void follow_writers();
  void verify_if_interrupted(const Monitor::Status& status);
  bool skip_expired(Cursor& cursor, const Offsets& earliest);
  void check_ids(const Offsets& partitions);
  void skip_gaps_found();
  void serve_clients();
  void serve(const Monitor::Status& status, ProcessingTime now);

  Options options_;
  std::set<Partition> partitions_;  // Those that have had a split.
  std::set<Partition> may_expire_;  // During the first scan.
  FetcherPool fetchers_;
  ProcessingTime measured_at_;
  Extent extent_;
  Position* position_ = nullptr;
  std::optional<FetcherPool> scanning_fetchers_;
  std::weak_ptr<SpoolFile> spool_file_;
  std::optional<Merger> merger_;
  std::optional<Monitor> monitor_;
  OutageNotice outage_;

  std::shared_ptr<const Monitor::Report> report_;
  // A limit of the writers is passed on when the splits account for the first report that is newer.
  std::optional<WriterWatch::Limit> next_limit_;
  std::shared_ptr<const Monitor::Report> report_for_limit_;
  std::uint64_t interruptions_ = 0;
  bool is_outage_ = false;
  std::optional<ProcessingTime> denied_since_;
  std::map<std::string, std::string> ids_;  // Of the topics that the clients have known.
  bool are_ids_due_ = false;
  bool must_reconnect_ = false;
  int descriptor_ = -1;
  unsigned messages_ = 0;
  ProcessingTime sweep_at_;
  ProcessingTime serve_at_;
};

}  // namespace ep::kafka
