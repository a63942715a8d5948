// Fetches one partition through a prefetch queue of its own, so that a partition that is not wanted yet stops
// being fetched without a pause and a resume.
//
// librdkafka allocates each message by itself. Taking one from each of many partitions in turn would miss the
// cache several times for each, and scatter the heap. So a run of messages is copied into a page, and freed
// together.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "connect/formats/message.hpp"
#include "connect/kafka/fetcher.hpp"
#include "core/base/buffer.hpp"

namespace ep::kafka {

struct FetchDetails {
  Offset offset = 0;
  std::int64_t timestamp = 0;  // -1 if it has none.
  Error error = kNoError;
  bool is_stamped_by_broker = false;
  bool has_damaged_headers = false;
};

// A message. With an `error`, such as the end of the partition, the payload is its cause in words.
struct Fetched : FetchDetails {
  std::optional<std::string_view> key;
  std::optional<std::string_view> payload;
  std::vector<formats::Header> headers;
};

class FetchQueue {
 public:
  // `wakeup` is an eventfd, which is signalled when an empty queue gets something. Unless it `wants_headers`,
  // a JSON message comes without them. Throws Failure.
  FetchQueue(Fetcher& fetcher, const Partition& partition, Offset start, int wakeup, bool wants_headers);
  ~FetchQueue();

  // Never waits. Returns null if nothing has arrived. The result dies at the next call.
  const Fetched* next();

 private:
  void fill_page();
  void append(const rd_kafka_message_t& message);

  std::string_view unread_;
  Fetched fetched_;
  Buffer page_;
  bool wants_headers_;
  rd_kafka_topic_t* topic_;
  std::int32_t partition_;
  QueueHandle queue_;
};

}  // namespace ep::kafka
