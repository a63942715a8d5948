// Reads one partition through a prefetch queue of its own, so that a partition that is not wanted yet stops
// being fetched without a pause and a resume.
#pragma once

#include <string>
#include <vector>

#include "connect/formats/message.hpp"
#include "connect/kafka/position.hpp"
#include "connect/kafka/topic.hpp"

namespace ep::kafka {

// How much librdkafka reads ahead in each partition.
struct Prefetch {
  std::size_t messages = 0;
  std::size_t bytes = 0;

  // An equal share of a budget, unless the user's settings say otherwise.
  static Prefetch shared_among(std::size_t partitions, const Config& config);
  Properties properties() const;
};

class PartitionReader {
 public:
  struct Context {
    const Topic& topic;
    const Position& position;
    Prefetch prefetch;
    bool wants_headers;
    Warn warn;
    int doorbell = -1;  // An eventfd, which is signalled when an empty queue gets something.
  };

  // Starts fetching at `cursor.next`, and keeps `cursor` up to date.
  PartitionReader(const Context& context, Cursor& cursor);
  ~PartitionReader();

  // Looks for the next message, without waiting. Returns whether there is one. Throws Failure.
  bool find_head();
  std::int64_t head_timestamp() const { return head_timestamp_; }
  // Hands the head over. `message` has views into the result and into this reader.
  MessageHandle take_head(formats::Message& message);

  // All offsets before this one have been looked at.
  Offset read_to() const { return read_to_; }
  bool is_exhausted() const;
  Cursor& cursor() const { return cursor_; }

 private:
  bool is_wanted(Offset offset);
  void pass(Offset next);
  void handle_event(const rd_kafka_message_t& event);
  bool read_headers();
  void keep_fetching(std::size_t bytes);

  const Context& context_;
  Cursor& cursor_;
  std::string place_;
  QueueHandle queue_;
  MessageHandle head_;
  std::int64_t head_timestamp_ = 0;
  std::vector<formats::Header> headers_;
  Offset read_to_;
  std::size_t far_too_new_ = 0;  // Messages in a row.
  Prefetch consumed_;            // Since the fetcher was last woken.
  Error reported_ = kNoError;
};

}  // namespace ep::kafka
