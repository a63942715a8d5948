#include "connect/kafka/partition_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "connect/io/clock.hpp"
#include "core/base/error.hpp"
#include "core/base/hash.hpp"

namespace ep::kafka {
namespace {

std::uint64_t digest_of(const Fetched& message) {
  const std::uint64_t payload = hash_bytes(message.payload.value_or(""));
  const std::uint64_t key = hash_bytes(message.key.value_or(""));
  return (payload ^ std::rotl(key, 1)) + static_cast<std::uint64_t>(message.timestamp);
}

// After these, librdkafka has skipped messages or will never get past them.
bool is_unreadable(Error error) {
  return error == RD_KAFKA_RESP_ERR__BAD_MSG || error == RD_KAFKA_RESP_ERR__BAD_COMPRESSION ||
         error == RD_KAFKA_RESP_ERR__NOT_IMPLEMENTED || error == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE ||
         error == RD_KAFKA_RESP_ERR_UNSUPPORTED_COMPRESSION_TYPE;
}

}  // namespace

PartitionReader::PartitionReader(const Context& context, FetcherPool& fetchers, Fetcher& first,
                                 Cursor& cursor, std::shared_ptr<Spool> spool)
    : context_(context),
      cursor_(cursor),
      is_verifying_(cursor.last),
      place_(describe(cursor.partition)),
      fetchers_(fetchers),
      fetcher_(&first),
      start_(cursor.last ? cursor.last->offset : cursor.next),
      spool_(std::move(spool)) {
  if (!spool_) fetch_from(start_);
}

void PartitionReader::fetch_from(Offset start) {
  start_ = start;
  queue_.emplace(*fetcher_, cursor_.partition, start, context_.wakeup);
}

// What follows the spool is fetched now, or the merge would wait for each partition in turn.
void PartitionReader::close_spool() {
  if (!spool_ || queue_) return;
  spool_->close();
  if (spool_->has_overflowed() || cursor_.end == kUnbounded)
    fetch_from(spool_->last_offset().value_or(start_));
}

void PartitionReader::turn_page() {
  note_last_message();
  page_.clear();
  if (spool_ && spool_->is_used_up()) leave_spool();
  if (spool_) return spool_->take(page_);
  queue_->fill(page_, context_.wants_headers);
  if (const std::shared_ptr<Spool> spool = filled_spool_.lock()) spool->add(page_);
  if (!page_.has_next() && !is_verifying_) choose_fetcher();
}

// The queue has run dry, so changing over fetches little twice.
void PartitionReader::choose_fetcher() {
  Fetcher* const chosen = &fetchers_.choose(*fetcher_, traffic_);
  if (std::exchange(fetcher_, chosen) != chosen) fetch_from(cursor_.next);
}

// The queue starts with the spool's last message, since the topic may have been made again in between.
void PartitionReader::leave_spool() {
  if (!queue_) fetch_from(spool_->last_offset().value_or(start_));
  spool_.reset();
  is_verifying_ = cursor_.last && cursor_.last->offset == start_;
}

bool PartitionReader::find_head() {
  while (head_ == nullptr && !is_exhausted() && gap_ == Gap::kNone) {
    if (!page_.has_next()) turn_page();
    if (!page_.has_next()) return false;
    const Fetched* const message = &page_.next();
    if (message->error != kNoError) {
      handle_event(*message);
      continue;
    }
    traffic_.at_end_since.reset();
    ++traffic_.since_end.messages;
    traffic_.since_end.bytes += message->payload.value_or("").size();
    if (is_verifying_) verify(message);
    if (message->offset < cursor_.next || gap_ != Gap::kNone) continue;
    if (is_wanted(*message)) {
      head_ = message;
    } else {
      pass(*message);
    }
  }
  if (head_ == nullptr) note_last_message();
  return head_ != nullptr;
}

// `message` is the first that was fetched, or null if the partition ended before any.
void PartitionReader::verify(const Fetched* message) {
  is_verifying_ = false;
  LastMessage& last = *cursor_.last;
  if (message != nullptr && message->offset == last.offset) {
    const std::uint64_t digest = digest_of(*message);
    if (!last.digest) last.digest = digest;
    if (last.digest != digest) gap_ = Gap::kLastMessageChanged;
  } else if (last.digest) {
    gap_ = Gap::kLastMessageMissing;
  } else {
    cursor_.last.reset();
  }
}

// Producers choose timestamps, in any order, so one that is past --to does not end a partition. A broker's
// own timestamps only rise, give or take the clocks of the partition's leaders.
bool PartitionReader::is_wanted(const Fetched& message) {
  constexpr std::int64_t kClockSkewMillis = 60'000;
  const Position& range = context_.position;
  if (message.offset >= cursor_.end) return false;
  if (message.timestamp < range.until) {
    return message.offset >= cursor_.sift_until || message.timestamp >= range.since || message.timestamp < 0;
  }
  cursor_.first_too_new = std::min(cursor_.first_too_new, message.offset);
  if (message.is_stamped_by_broker && message.timestamp - range.until > kClockSkewMillis &&
      cursor_.end != kUnbounded) {
    cursor_.end = message.offset;
  }
  return false;
}

void PartitionReader::pass(const Fetched& message) {
  cursor_.next = std::min(message.offset + 1, cursor_.end);
  if (cursor_.next > message.offset) unnoted_ = page_.position();
}

void PartitionReader::note_last_message() {
  if (!unnoted_) return;
  Fetched message;
  page_.read(*std::exchange(unnoted_, std::nullopt), message);
  cursor_.last = {message.offset, digest_of(message)};
}

void PartitionReader::handle_event(const Fetched& event) {
  // Transaction markers and aborted messages use up offsets, so the end need not follow a message.
  if (event.error == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
    if (!is_at_end()) traffic_ = {.at_end_since = io::now()};
    if (is_verifying_) verify(nullptr);
    // A new leader shows a shorter log until its followers have reported, so this has to be asked again.
    if (gap_ == Gap::kLastMessageMissing && event.offset <= cursor_.last->offset) gap_ = Gap::kOutOfRange;
    if (gap_ == Gap::kNone) cursor_.next = std::clamp(event.offset, cursor_.next, cursor_.end);
    return;
  }
  if (event.error == RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET ||
      event.error == RD_KAFKA_RESP_ERR_OFFSET_OUT_OF_RANGE) {
    gap_ = Gap::kOutOfRange;
    return;
  }
  const Client& client = fetcher_->client();
  const std::string cause =
      is_refusal(event.error) ? client.explain(event.error) : client.redact(event.payload.value_or(""));
  if (is_unreadable(event.error) || is_refusal(event.error)) {
    throw Failure{fmt::format("{}: cannot read offset {}: {}", place_, cursor_.next, cause)};
  }
  // The scan has reported what is in a spool.
  if (!spool_ && std::exchange(reported_, event.error) != event.error) {
    context_.warn(fmt::format("{}: still trying: {}", place_, cause));
  }
}

void PartitionReader::take_head(formats::Message& message) {
  const Fetched& head = *std::exchange(head_, nullptr);
  message.payload = head.payload;
  message.original = head.payload.value_or("");
  message.problem =
      head.has_damaged_headers ? std::string_view{"the message's headers are damaged"} : std::string_view{};
  message.exact_bytes = true;
  message.headers = head.headers;
  message.key = head.key;
  message.topic = cursor_.partition.topic;
  message.stream = cursor_.partition.topic;
  message.partition = cursor_.partition.number;
  message.offset = head.offset;
  message.timestamp.reset();
  if (head.timestamp >= 0) message.timestamp = EventTime{std::chrono::milliseconds{head.timestamp}};
  message.input = place_;
  pass(head);
}

}  // namespace ep::kafka
