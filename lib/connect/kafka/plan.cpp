#include "connect/kafka/plan.hpp"

#include <algorithm>
#include <vector>

#include "connect/io/clock.hpp"

namespace ep::kafka {
namespace {

// A broker answers "none" for a time after its last message. Some answer so for every time, even the epoch;
// reading then starts at the beginning, and timestamps do the rest.
Offsets offsets_at(const Topic& topic, const Extent& extent, std::int64_t millis) {
  std::vector<Partition> partitions;
  for (const auto& entry : extent.latest) partitions.push_back(entry.first);
  Offsets found = topic.offsets(partitions, millis);
  const Offsets at_epoch = topic.offsets(partitions, 0);
  for (auto& [partition, offset] : found) {
    if (offset < 0) offset = (at_epoch.at(partition) < 0 ? extent.earliest : extent.latest).at(partition);
    // The library leaves the question in place of the answer if a partition has just lost its leader.
    if (offset == millis) offset = extent.earliest.at(partition);
    offset = std::min(offset, extent.latest.at(partition));
  }
  return found;
}

bool has_passed(Bound bound) {
  return bound.kind != Bound::Kind::kTime ||
         std::chrono::milliseconds{bound.millis} <= io::now().time_since_epoch();
}

}  // namespace

Extent Extent::of(const Topic& topic, std::span<const Partition> partitions) {
  return {topic.offsets(partitions, kEarliest), topic.offsets(partitions, kLatest)};
}

Position plan(const Topic& topic, const Extent& extent, const Offsets& committed, Bound from,
              std::optional<Bound> to) {
  Position position{.cluster = topic.client().cluster_id()};
  Offsets starts = from.kind == Bound::Kind::kEnd ? extent.latest : extent.earliest;
  if (from.kind == Bound::Kind::kTime) {
    position.since = from.millis;
    starts = offsets_at(topic, extent, from.millis);
  }
  if (to && to->kind == Bound::Kind::kTime) position.until = to->millis;
  const bool ends_are_known = to && has_passed(*to);
  for (const auto& [partition, latest] : extent.latest) {
    const Offset sift_until = has_passed(from) ? latest : kUnbounded;
    const bool from_group = committed.contains(partition);
    position.cursors.push_back({.partition = partition,
                                .next = (from_group ? committed : starts).at(partition),
                                .end = ends_are_known ? latest : kUnbounded,
                                .sift_until = from_group ? 0 : sift_until});
  }
  return position;
}

}  // namespace ep::kafka
