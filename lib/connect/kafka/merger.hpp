// Merges partitions by message timestamp, then by topic and number.
//
// Partitions arrive in large runs, in an order that depends on the network. To give the same sequence on
// every run, the merge waits for a partition that is known to hold more. That ends with its backlog: a live
// partition with nothing to read must not hold up the others.
#pragma once

#include <list>
#include <vector>

#include "connect/io/file.hpp"
#include "connect/kafka/head_queue.hpp"

namespace ep::kafka {

class Merger {
 public:
  explicit Merger(Split::Context context);

  void add(Cursor& cursor, Offset end);
  // Those that have not finished.
  const std::list<Split>& splits() const { return splits_; }
  // For changing splits, whose heads are then looked for anew.
  std::list<Split>& edit_splits();
  // See PartitionReader.
  void note_last_messages();

  // Call before next() whenever time may have passed: it looks at the splits that had nothing. None is caught
  // up unless `are_ends_current`.
  void sweep(bool are_ends_current, ProcessingTime now);
  source::Feed::Result next(formats::Message& message, source::SplitId& split);

  // As of the last sweep.
  bool is_waiting() const { return is_waiting_; }
  bool has_gap() const { return has_gap_; }
  // Can be read when a sweep() may find something.
  int descriptor() const { return wakeup_.descriptor(); }

 private:
  bool advance(Split& split);

  io::File wakeup_;
  Split::Context context_;
  std::list<Split> splits_;  // Each is in heads_, is in empty_, or is taken_.
  HeadQueue heads_;
  std::vector<Split*> empty_;
  Split* taken_ = nullptr;
  bool is_waiting_ = false;
  bool has_gap_ = false;
  ProcessingTime swept_at_;
};

}  // namespace ep::kafka
