// Reads the wanted messages of one partition, and moves its cursor past them.
#pragma once

#include <memory>
#include <string>

#include "connect/formats/message.hpp"
#include "connect/kafka/fetch_queue.hpp"
#include "connect/kafka/fetcher_pool.hpp"
#include "connect/kafka/position.hpp"
#include "connect/kafka/spool.hpp"

namespace ep::kafka {

// Why a reader cannot go on from its cursor.
enum class Gap {
  kNone,
  kOutOfRange,
  kLastMessageChanged,  // Another message now has the offset of the last one that was read.
  kLastMessageMissing,
  kUnverified,  // It may be another log, and the cursor has no last message to tell by.
};

class PartitionReader {
 public:
  struct Context {
    const Position& position;
    bool wants_headers;
    Warn warn;
    int wakeup = -1;  // An eventfd, which is signalled when an empty queue gets something.
  };

  // Goes on from `cursor`, and keeps it up to date. It first fetches the cursor's last message again, to see
  // that this is still the same log. `first` is one of `fetchers`. A `spool` is read before anything is
  // fetched, and is filled by a reader which starts from the same cursor.
  PartitionReader(const Context& context, FetcherPool& fetchers, Fetcher& first, Cursor& cursor,
                  std::shared_ptr<Spool> spool = nullptr);

  Fetcher& fetcher() const { return *fetcher_; }

  // Copies what it fetches, for as long as that spool has a reader.
  void spool_to(std::weak_ptr<Spool> spool) { filled_spool_ = std::move(spool); }
  // Nothing more will be added to the spool that it reads, if any.
  void close_spool();

  // Looks for the next message, without waiting. Returns whether there is one. Throws Failure.
  bool find_head();
  Offset head_offset() const { return head_->offset; }
  std::int64_t head_timestamp() const { return head_->timestamp; }
  std::string_view head_payload() const { return head_->payload.value_or(""); }
  // Hands the head over. The views in `message` die at the next find_head().
  void take_head(formats::Message& message);

  // A digest for every message would be costly. So while there is more to read, the cursor's last message
  // lags behind until this is called.
  void note_last_message();

  // All offsets before this one have been looked at.
  Offset read_to() const { return cursor_.next; }
  bool is_exhausted() const { return head_ == nullptr && cursor_.next >= cursor_.end; }
  // Whether the broker's last word was that there is nothing more, or nothing before an open transaction.
  bool is_at_end() const { return traffic_.at_end_since.has_value(); }
  bool is_verifying() const { return is_verifying_; }
  Gap gap() const { return gap_; }
  // Stops until the topic's id has been checked.
  void doubt() {
    gap_ = Gap::kUnverified;
    head_ = nullptr;
  }

 private:
  void fetch_from(Offset start);
  void turn_page();
  void choose_fetcher();
  void leave_spool();
  void verify(const Fetched* message);
  bool is_wanted(const Fetched& message);
  void pass(const Fetched& message);
  void handle_event(const Fetched& event);

  const Context& context_;
  Cursor& cursor_;
  const Fetched* head_ = nullptr;
  bool is_verifying_;
  Gap gap_ = Gap::kNone;
  Traffic traffic_;
  std::optional<std::size_t> unnoted_;  // The position in the page of the cursor's last message.
  std::string place_;
  Page page_;

  FetcherPool& fetchers_;
  Fetcher* fetcher_;
  Offset start_;  // Of the queue, or of the spool until there is a queue.
  std::optional<FetchQueue> queue_;
  std::shared_ptr<Spool> spool_;
  std::weak_ptr<Spool> filled_spool_;
  Error reported_ = kNoError;
};

}  // namespace ep::kafka
