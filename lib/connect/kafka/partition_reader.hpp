// Reads the wanted messages of one partition, and moves its cursor past them.
#pragma once

#include <string>

#include "connect/formats/message.hpp"
#include "connect/kafka/fetch_queue.hpp"
#include "connect/kafka/position.hpp"

namespace ep::kafka {

// Why a reader cannot go on from its cursor.
enum class Gap {
  kNone,
  kOutOfRange,
  kLastMessageChanged,  // Another message now has the offset of the last one that was read.
  kLastMessageMissing,
};

class PartitionReader {
 public:
  struct Context {
    const Position& position;
    bool wants_headers;
    Warn warn;
    int wakeup = -1;  // An eventfd, which is signalled when an empty queue gets something.
  };

  // Goes on from `cursor`, and keeps it up to date. If it `verifies`, it first fetches the cursor's last
  // message again, to see that this is still the same log.
  PartitionReader(const Context& context, Fetcher& fetcher, Cursor& cursor, bool verifies = true);

  // Looks for the next message, without waiting. Returns whether there is one. Throws Failure.
  bool find_head();
  Offset head_offset() const { return head_->offset; }
  std::int64_t head_timestamp() const { return head_->timestamp; }
  std::string_view head_payload() const { return head_->payload.value_or(""); }
  // Hands the head over. The views in `message` die at the next find_head().
  void take_head(formats::Message& message);

  // All offsets before this one have been looked at.
  Offset read_to() const { return cursor_.next; }
  bool is_exhausted() const { return head_ == nullptr && cursor_.next >= cursor_.end; }
  // Whether the broker's last word was that there is nothing more, or nothing before an open transaction.
  bool is_at_end() const { return is_at_end_; }
  // Whether enough has come since the partition was last at its end to have filled the queue.
  bool is_in_burst() const;
  bool is_verifying() const { return is_verifying_; }
  Gap gap() const { return gap_; }

 private:
  void verify(const Fetched* message);
  bool is_wanted(const Fetched& message);
  void pass(const Fetched& message);
  void handle_event(const Fetched& event);

  const Context& context_;
  Fetcher& fetcher_;
  Cursor& cursor_;
  std::string place_;
  FetchQueue queue_;
  const Fetched* head_ = nullptr;
  bool is_at_end_ = false;
  bool is_verifying_;
  Gap gap_ = Gap::kNone;
  Prefetch since_end_;
  Error reported_ = kNoError;
};

}  // namespace ep::kafka
