#include "connect/kafka/fetch_queue.hpp"

#include <fmt/format.h>

#include <array>
#include <cstring>

#include "core/base/error.hpp"
#include "core/base/size.hpp"

namespace ep::kafka {
namespace {

// A page holds, for each message: its details, key and payload, each header's name and value, and a null.
constexpr std::size_t kPageSize = 8 * kKiB;
constexpr std::int32_t kNullSize = -1;

template <typename T>
void put_value(Buffer& page, const T& value) {
  page.append({reinterpret_cast<const char*>(&value), sizeof value});
}

void put_bytes(Buffer& page, const void* data, std::size_t size) {
  put_value(page, data == nullptr ? kNullSize : static_cast<std::int32_t>(size));
  if (data != nullptr) page.append({static_cast<const char*>(data), size});
}

template <typename T>
T take_value(std::string_view& page) {
  T value;
  std::memcpy(&value, page.data(), sizeof value);
  page.remove_prefix(sizeof value);
  return value;
}

// Returns whether they are not null. Returning the optional itself would stall the processor on its copy.
bool take_bytes(std::string_view& page, std::optional<std::string_view>& bytes) {
  const auto size = take_value<std::int32_t>(page);
  bytes.reset();
  if (size == kNullSize) return false;
  page.remove_prefix(bytes.emplace(page.data(), static_cast<std::size_t>(size)).size());
  return true;
}

}  // namespace

FetchQueue::FetchQueue(Fetcher& fetcher, const Partition& partition, Offset start, int wakeup,
                       bool wants_headers)
    : wants_headers_(wants_headers),
      topic_(fetcher.open(partition)),
      partition_(partition.number),
      queue_(rd_kafka_queue_new(fetcher.client().get())) {
  constexpr std::uint64_t kSignal = 1;
  rd_kafka_queue_io_event_enable(queue_.get(), wakeup, &kSignal, sizeof kSignal);
  if (rd_kafka_consume_start_queue(topic_, partition_, start, queue_.get()) != 0) {
    throw Failure{fmt::format("{}: {}", describe(partition), rd_kafka_err2str(rd_kafka_last_error()))};
  }
}

FetchQueue::~FetchQueue() {
  rd_kafka_consume_stop(topic_, partition_);
  rd_kafka_queue_io_event_enable(queue_.get(), -1, nullptr, 0);
}

const Fetched* FetchQueue::next() {
  if (unread_.empty()) fill_page();
  if (unread_.empty()) return nullptr;
  static_cast<FetchDetails&>(fetched_) = take_value<FetchDetails>(unread_);
  take_bytes(unread_, fetched_.key);
  take_bytes(unread_, fetched_.payload);
  fetched_.headers.clear();
  for (std::optional<std::string_view> name; take_bytes(unread_, name);)
    take_bytes(unread_, fetched_.headers.emplace_back(formats::Header{*name}).value);
  return &fetched_;
}

void FetchQueue::fill_page() {
  // One large message must not leave each partition with a large page.
  if (page_.capacity() > 4 * kPageSize) page_ = {};
  page_.clear();
  // Most queues are empty most of the time, and this is the cheapest way to see that.
  if (rd_kafka_queue_length(queue_.get()) == 0) return;
  std::array<rd_kafka_message_t*, 16> messages;
  for (bool has_more = true; has_more && page_.size() < kPageSize;) {
    const ssize_t count = rd_kafka_consume_batch_queue(queue_.get(), 0, messages.data(), messages.size());
    has_more = count == std::ssize(messages);
    for (ssize_t i = 0; i < count; ++i) append(*MessageHandle{messages[static_cast<std::size_t>(i)]});
  }
  unread_ = page_.view();
}

void FetchQueue::append(const rd_kafka_message_t& message) {
  // Reading headers allocates, even if there are none. What is not JSON may name its schema in one.
  const bool is_json = message.len > 0 && *static_cast<const char*>(message.payload) == '{';
  rd_kafka_headers_t* headers = nullptr;
  const Error error = message.err == kNoError && (wants_headers_ || !is_json)
                          ? rd_kafka_message_headers(&message, &headers)
                          : RD_KAFKA_RESP_ERR__NOENT;
  rd_kafka_timestamp_type_t type{};
  const std::int64_t timestamp = rd_kafka_message_timestamp(&message, &type);
  put_value(page_,
            FetchDetails{.offset = message.offset,
                         .timestamp = timestamp,
                         .error = message.err,
                         .is_stamped_by_broker = type == RD_KAFKA_TIMESTAMP_LOG_APPEND_TIME,
                         .has_damaged_headers = error != kNoError && error != RD_KAFKA_RESP_ERR__NOENT});
  put_bytes(page_, message.key, message.key_len);
  if (message.err == kNoError) {
    put_bytes(page_, message.payload, message.len);
  } else {
    const char* const cause = rd_kafka_message_errstr(&message);
    put_bytes(page_, cause, std::strlen(cause));
  }
  const char* name = nullptr;
  const void* value = nullptr;
  std::size_t size = 0;
  for (std::size_t i = 0;
       error == kNoError && rd_kafka_header_get_all(headers, i, &name, &value, &size) == kNoError; ++i) {
    put_bytes(page_, name, std::strlen(name));
    put_bytes(page_, value, size);
  }
  put_value(page_, kNullSize);
}

}  // namespace ep::kafka
