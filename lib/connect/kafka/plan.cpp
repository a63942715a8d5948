#include "connect/kafka/plan.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "connect/io/clock.hpp"
#include "core/base/error.hpp"

namespace ep::kafka {
namespace {

// A broker answers "none" for a time after its last message. Some answer so for every time, even the epoch;
// reading then starts at the beginning, and timestamps do the rest.
Offsets offsets_at(Client& client, const Extent& extent, std::int64_t millis) {
  const Partitions partitions = partitions_of(extent.latest);
  Offsets found = offsets(client, partitions, millis);
  const Offsets at_epoch = offsets(client, partitions, 0);
  for (auto& [partition, offset] : found) {
    if (offset < 0) offset = (at_epoch.at(partition) < 0 ? extent.earliest : extent.latest).at(partition);
    // The library leaves the question in place of the answer if a partition has just lost its leader.
    if (offset == millis) offset = extent.earliest.at(partition);
    offset = std::min(offset, extent.latest.at(partition));
  }
  return found;
}

Offsets starts_for(Client& client, const Extent& extent, const Bound& from) {
  if (from.kind == Bound::Kind::kTime) return offsets_at(client, extent, from.millis);
  Offsets starts = extent.earliest;
  for (auto& [partition, start] : starts) {
    const Offset latest = extent.latest.at(partition);
    if (from.kind == Bound::Kind::kEnd) start = latest;
    if (from.kind == Bound::Kind::kLast) start = std::max(start, latest - from.count);
    start = from.offset_for(partition.number).value_or(start);
    if (start > latest) {
      throw Failure{
          fmt::format("--from: {} has no offset {}: it ends at {}", describe(partition), start, latest)};
    }
  }
  return starts;
}

bool has_passed(const Bound& bound) {
  return bound.kind != Bound::Kind::kTime ||
         std::chrono::milliseconds{bound.millis} <= io::now().time_since_epoch();
}

}  // namespace

Extent Extent::of(Client& client, std::span<const Partition> partitions) {
  return {offsets(client, partitions, kEarliest), offsets(client, partitions, kLatest)};
}

Position plan(Client& client, const Extent& extent, const Offsets& committed, const Bound& from,
              const std::optional<Bound>& to) {
  Position position{.cluster = client.cluster_id()};
  if (from.kind == Bound::Kind::kTime) position.since = from.millis;
  if (to && to->kind == Bound::Kind::kTime) position.until = to->millis;
  const bool ends_are_known = to && has_passed(*to);
  const bool is_from_past = has_passed(from);
  for (const auto& [partition, start] : starts_for(client, extent, from)) {
    const Offset latest = extent.latest.at(partition);
    Cursor cursor{.partition = partition, .next = start, .sift_until = is_from_past ? latest : kUnbounded};
    if (committed.contains(partition)) {
      cursor.next = committed.at(partition);
      cursor.sift_until = 0;
    }
    if (ends_are_known) {
      cursor.end = std::min(latest, std::max(to->offset_for(partition.number).value_or(latest), cursor.next));
    }
    position.cursors.push_back(std::move(cursor));
  }
  return position;
}

}  // namespace ep::kafka
