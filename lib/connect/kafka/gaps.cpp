#include "connect/kafka/gaps.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <vector>

#include "core/base/text.hpp"

namespace ep::kafka {
namespace {

using TopicCollectionHandle =
    std::unique_ptr<rd_kafka_TopicCollection_t, Destroy<rd_kafka_TopicCollection_destroy>>;

void move_to_beginning(Cursor& cursor, const Extent& extent) {
  const bool exists = extent.latest.contains(cursor.partition);
  const Offset latest = exists ? extent.latest.at(cursor.partition) : 0;
  cursor = {.partition = cursor.partition,
            .split = cursor.split,
            .next = exists ? extent.earliest.at(cursor.partition) : 0,
            .end = cursor.end == kUnbounded ? kUnbounded : latest,
            .finished = cursor.finished};
}

// Why this cannot be the log that was read before, or nothing if it can.
std::string sign_of_new_log(Client& client, const Extent& extent, const Cursor& cursor, Gap gap,
                            const std::string& id) {
  if (!id.empty() && !cursor.topic_id.empty() && id != cursor.topic_id) return "the topic has another id now";
  if (!extent.latest.contains(cursor.partition))
    return cursor.next > 0 ? "the partition no longer exists" : "";
  if (const Offset latest = extent.latest.at(cursor.partition); cursor.next > latest) {
    return fmt::format("the partition now ends at offset {}", latest);
  }
  const Offset start = cursor.last ? cursor.last->offset : cursor.next;
  if (gap == Gap::kLastMessageChanged) return fmt::format("offset {} now holds another message", start);
  if (start < extent.earliest.at(cursor.partition)) return {};
  if (gap == Gap::kLastMessageMissing && !Topic{client, cursor.partition.topic}.may_be_compacted()) {
    return fmt::format("offset {} no longer holds a message", start);
  }
  // The log has been shorter, and has grown since. If the last message is known, verifying it will tell.
  if (gap == Gap::kOutOfRange && !(cursor.last && cursor.last->digest)) {
    return fmt::format("offset {} was out of range for a time", start);
  }
  return {};
}

bool move_past_gap(Client& client, const Extent& extent, Cursor& cursor, Gap gap, const std::string& id,
                   source::FeedListener& listener) {
  const std::string place = describe(cursor.partition);
  if (const std::string sign = sign_of_new_log(client, extent, cursor, gap, id); !sign.empty()) {
    listener.report_missing(fmt::format(
        "{}: {}, so the topic was deleted{}; any messages that it had from offset {} on are gone", place,
        sign, extent.latest.contains(cursor.partition) ? " and made again, or cut short" : "", cursor.next));
    move_to_beginning(cursor, extent);
    return true;
  }
  if (!extent.earliest.contains(cursor.partition)) return false;
  const Offset earliest = extent.earliest.at(cursor.partition);
  if (const Offset lost_to = std::min(earliest, cursor.end); cursor.next < lost_to) {
    listener.report_missing(fmt::format("{}: retention has removed offsets {} to {} before they were read",
                                        place, cursor.next, lost_to - 1));
    cursor.next = lost_to;
  }
  if (cursor.last && (cursor.last->offset < earliest || gap == Gap::kLastMessageMissing)) cursor.last.reset();
  return false;
}

}  // namespace

TopicIds ask_for_ids(Client& client, const Offsets& partitions) {
  constexpr int kTimeoutMillis = 3000;
  if (partitions.empty()) return {};
  std::set<std::string> topics;
  for (const auto& entry : partitions) topics.insert(entry.first.topic);
  std::vector<const char*> names;
  names.reserve(topics.size());
  for (const std::string& topic : topics) names.push_back(topic.c_str());
  const TopicCollectionHandle question{rd_kafka_TopicCollection_of_topic_names(names.data(), names.size())};
  const AdminOptionsHandle options{rd_kafka_AdminOptions_new(client.get(), RD_KAFKA_ADMIN_OP_DESCRIBETOPICS)};
  rd_kafka_AdminOptions_set_request_timeout(options.get(), kTimeoutMillis, nullptr, 0);
  const QueueHandle replies{rd_kafka_queue_new(client.get())};
  rd_kafka_DescribeTopics(client.get(), question.get(), options.get(), replies.get());
  const EventHandle reply{rd_kafka_queue_poll(replies.get(), -1)};
  if (!reply || rd_kafka_event_error(reply.get()) != kNoError) return {};

  std::size_t count = 0;
  const auto* answers =
      rd_kafka_DescribeTopics_result_topics(rd_kafka_event_DescribeTopics_result(reply.get()), &count);
  TopicIds ids;
  for (const rd_kafka_TopicDescription_t* answer : std::span{answers, count}) {
    const rd_kafka_Uuid_t* id = rd_kafka_TopicDescription_topic_id(answer);
    if (rd_kafka_Uuid_most_significant_bits(id) == 0) continue;
    ids[rd_kafka_TopicDescription_name(answer)] = rd_kafka_Uuid_base64str(id);
  }
  return ids;
}

bool skip_gap(Client& client, const Extent& extent, Position& position, Cursor& cursor, Gap gap,
              const std::string& id, source::FeedListener& listener) {
  const std::string topic = cursor.partition.topic;
  if (!move_past_gap(client, extent, cursor, gap, id, listener)) return false;
  // A partition from which nothing was read finds no gap of its own.
  for (Cursor& other : position.cursors) {
    if (other.partition.topic == topic && (&other == &cursor || other.next == 0)) other.topic_id = id;
  }
  return true;
}

void skip_gaps(Client& client, const Extent& extent, Position& position, source::FeedListener& listener) {
  const std::string cluster = client.cluster_id();
  if (!cluster.empty() && !position.cluster.empty() && cluster != position.cluster) {
    listener.report_missing(
        fmt::format("the checkpoint is of another Kafka cluster, {} and not {}; any messages that it had not "
                    "read there are gone",
                    excerpt(position.cluster), excerpt(cluster)));
    for (Cursor& cursor : position.cursors) move_to_beginning(cursor, extent);
    position.cluster = cluster;
  }
  TopicIds ids = ask_for_ids(client, extent.latest);
  for (Cursor& cursor : position.cursors) {
    const std::string& id = ids[cursor.partition.topic];
    if (cursor.topic_id.empty()) cursor.topic_id = id;
    if (cursor.finished || (cursor.next == cursor.end && (id.empty() || id == cursor.topic_id))) continue;
    if (move_past_gap(client, extent, cursor, Gap::kNone, id, listener)) cursor.topic_id = id;
    // The message before the cursor, once it has been fetched, will tell this log from a later one.
    if (!cursor.last && cursor.next > 0 && cursor.next > extent.earliest.at(cursor.partition)) {
      cursor.last = {.offset = cursor.next - 1};
    }
  }
}

}  // namespace ep::kafka
