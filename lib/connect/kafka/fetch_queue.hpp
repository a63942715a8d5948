// Fetches one partition through a prefetch queue of its own, so that a partition that is not wanted yet stops
// being fetched without a pause and a resume.
#pragma once

#include "connect/io/file.hpp"
#include "connect/kafka/fetcher.hpp"
#include "connect/kafka/page.hpp"

namespace ep::kafka {

io::File make_eventfd();

class FetchQueue {
 public:
  // `wakeup` is an eventfd, which is signalled when an empty queue gets something. Throws Failure.
  FetchQueue(Fetcher& fetcher, const Partition& partition, Offset start, int wakeup);
  ~FetchQueue();

  // With what has arrived. Never waits.
  void fill(Page& page, bool wants_headers);

 private:
  Fetcher& fetcher_;
  rd_kafka_topic_t* topic_;
  std::int32_t partition_;
  QueueHandle queue_;
};

}  // namespace ep::kafka
