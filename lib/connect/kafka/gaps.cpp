#include "connect/kafka/gaps.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/text.hpp"

namespace ep::kafka {
namespace {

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
std::string sign_of_new_log(Client& client, const Extent& extent, const Cursor& cursor, Gap gap) {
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

}  // namespace

bool skip_gap(Client& client, const Extent& extent, Cursor& cursor, Gap gap, source::FeedListener& listener) {
  const std::string place = describe(cursor.partition);
  if (const std::string sign = sign_of_new_log(client, extent, cursor, gap); !sign.empty()) {
    listener.report_missing(
        fmt::format("{}: {}, so the topic was deleted and made again, or cut short; any messages that it had "
                    "from offset {} on are gone",
                    place, sign, cursor.next));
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
  for (Cursor& cursor : position.cursors) {
    if (cursor.finished || cursor.next == cursor.end) continue;
    skip_gap(client, extent, cursor, Gap::kNone, listener);
    // The message before the cursor, once it has been fetched, will tell this log from a later one.
    if (!cursor.last && cursor.next > 0 && cursor.next > extent.earliest.at(cursor.partition)) {
      cursor.last = {.offset = cursor.next - 1};
    }
  }
}

}  // namespace ep::kafka
