#include "connect/kafka/fetch_queue.hpp"

#include <fmt/format.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <array>
#include <span>

#include "core/base/error.hpp"
#include "core/base/prefetch.hpp"

namespace ep::kafka {

io::File make_eventfd() {
  const int descriptor = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
  if (descriptor < 0) throw_system_failure("eventfd");
  return {descriptor, "eventfd"};
}

FetchQueue::FetchQueue(Fetcher& fetcher, const Partition& partition, Offset start, int wakeup)
    : fetcher_(fetcher),
      topic_(fetcher.open(partition)),
      partition_(partition.number),
      queue_(rd_kafka_queue_new(fetcher.client().get())) {
  constexpr std::uint64_t kSignal = 1;
  rd_kafka_queue_io_event_enable(queue_.get(), wakeup, &kSignal, sizeof kSignal);
  if (rd_kafka_consume_start_queue(topic_, partition_, start, queue_.get()) != 0) {
    throw Failure{fmt::format("{}: {}", describe(partition), rd_kafka_err2str(rd_kafka_last_error()))};
  }
  ++fetcher_.queue_count_;
}

FetchQueue::~FetchQueue() {
  --fetcher_.queue_count_;
  rd_kafka_consume_stop(topic_, partition_);
  rd_kafka_queue_io_event_enable(queue_.get(), -1, nullptr, 0);
}

void FetchQueue::fill(Page& page, bool wants_headers) {
  // Most queues are empty most of the time, and this is the cheapest way to see that.
  if (rd_kafka_queue_length(queue_.get()) == 0) return;
  std::array<rd_kafka_message_t*, 16> messages;
  for (bool has_more = true; has_more && !page.is_full();) {
    const ssize_t count = rd_kafka_consume_batch_queue(queue_.get(), 0, messages.data(), messages.size());
    has_more = count == std::ssize(messages);
    const auto taken = std::span{messages}.first(static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
    // Another thread wrote them long ago.
    for (const rd_kafka_message_t* message : taken)
      prefetch(static_cast<const StartOfPayload*>(message->payload));
    for (rd_kafka_message_t* message : taken) page.append(*MessageHandle{message}, wants_headers);
  }
}

}  // namespace ep::kafka
