// Delivers an outbox exactly once.
//
// Each transaction also commits a receipt, which says how far the outbox is then delivered. Whenever the
// outcome of a transaction is in doubt, a new producer ends it one way or the other, and the receipt tells
// which.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "connect/io/clock.hpp"
#include "connect/kafka/group.hpp"
#include "connect/kafka/receipt.hpp"
#include "connect/kafka/sender.hpp"

namespace ep::kafka {

inline std::int64_t transaction_millis(const Config& config) {
  return config.number("transaction.timeout.ms", 60'000);
}

class Transactions {
 public:
  // `run` is the outbox's. The first two arguments outlive it. Does not connect yet.
  Transactions(const Sender::Options& options, Outbox& outbox, std::string id, std::uint64_t run);

  const std::string& id() const { return id_; }

  // Before begin(): the receipts are to tell readers how far the pipeline has got. It reads these qualified
  // topics.
  void report_progress(std::vector<std::string> topics) { topics_ = std::move(topics); }
  // Takes the id over from any earlier process, and tells the outbox how far that had got. If the id has been
  // used by this checkpoint directory, a receipt from another one is a Failure. `known` is how far the outbox
  // is delivered for certain.
  void begin(bool is_id_ours, Mark known);
  // Waits for brokers that are down. Returns whether `offsets`, which are empty or GroupOffsets, are
  // committed too. No message after `end` is older than `watermark`. Throws Failure.
  bool deliver(Mark end, std::string_view offsets, EventTime watermark);
  // No message will follow.
  void release_readers();
  void note_timed_result() { has_timed_results_ = true; }
  // Passes on what the client has to say while it is idle.
  void serve();

 private:
  using Call = std::function<rd_kafka_error_t*(int timeout_ms)>;

  std::optional<Receipt> connect();
  std::optional<Receipt> read_receipt() const;
  void find_place(bool is_id_ours, Mark known);
  void reconnect();
  void begin_progress(const std::optional<Receipt>& last);
  void renew_receipt(EventTime watermark);
  void send(Mark end, const GroupOffsets* offsets, EventTime watermark);
  void open_transaction();
  void commit(Mark mark, const GroupOffsets* offsets = nullptr, EventTime watermark = kBeginningOfTime);
  bool expects_watermark() const;
  void add_offsets(const GroupOffsets& offsets);
  void call(std::string_view goal, const Call& function, std::optional<Duration> timeout = {});
  void retry(const std::function<void()>& attempt);

  const Sender::Options& options_;
  Outbox& outbox_;
  std::string id_;
  std::uint64_t run_;
  OutageNotice outage_;
  std::shared_ptr<Sender> sender_;           // Null after a failure.
  std::optional<ProcessingTime> opened_at_;  // Of the transaction that is open.
  bool has_begun_ = false;
  bool has_timed_results_ = false;
  ProcessingTime started_at_ = io::now();
  std::string cluster_;
  std::optional<std::vector<std::string>> topics_;
  std::optional<Progress> progress_;  // As it was last committed.
  // The source's offsets as they were last committed, and how often that has failed since.
  std::string offsets_;
  ProcessingTime offsets_tried_at_;
  int offset_failures_ = 0;
};

}  // namespace ep::kafka
