// Merges partitions by message timestamp, then by number.
//
// Partitions arrive in large runs, in an order that depends on the network. To give the same sequence on
// every run, the merge waits for a partition that is known to hold more. That ends with its backlog: a live
// partition with nothing to read must not hold up the others.
#pragma once

#include <list>
#include <optional>
#include <queue>
#include <vector>

#include "connect/io/file.hpp"
#include "connect/kafka/monitor.hpp"
#include "connect/kafka/partition_reader.hpp"
#include "connect/source/feed.hpp"

namespace ep::kafka {

class Merger {
 public:
  Merger(PartitionReader::Context context, source::FeedListener& listener);

  void add(Cursor& cursor, Offset backlog_end);

  // Call before next() whenever time may have passed: looks at the partitions that had nothing, and tells the
  // listener which of them are caught up. Without a report, none is.
  void sweep(const Monitor::Report* report, ProcessingTime now);
  source::Feed::Result next(formats::Message& message, source::Lane& lane);

  // Can be read when a sweep() may find something.
  int descriptor() const { return doorbell_.descriptor(); }

 private:
  struct Input {
    Input(const PartitionReader::Context& context, Cursor& cursor, Offset end)
        : reader(context, cursor), backlog_end(end) {}

    PartitionReader reader;
    Offset backlog_end;
    std::optional<ProcessingTime> awaited_since;
    bool caught_up = false;
  };

  struct Head {
    std::int64_t timestamp;
    Partition partition;
    Input* input;

    bool operator<(const Head& other) const {
      return std::tie(timestamp, partition) > std::tie(other.timestamp, other.partition);
    }
  };

  bool advance(Input& input);
  bool must_wait_for(Input& input) const;
  void set_caught_up(Input& input, bool caught_up);

  source::FeedListener& listener_;
  io::File doorbell_;
  PartitionReader::Context context_;
  std::list<Input> inputs_;  // Each is in heads_, is in empty_, or is taken_.
  std::priority_queue<Head> heads_;
  std::vector<Input*> empty_;
  Input* taken_ = nullptr;
  MessageHandle message_;
  bool waiting_ = false;
  ProcessingTime swept_at_;
};

}  // namespace ep::kafka
