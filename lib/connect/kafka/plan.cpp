#include "connect/kafka/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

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

std::int64_t until_of(const std::optional<Bound>& to) {
  return to && to->kind == Bound::Kind::kTime ? to->millis : kUnbounded;
}

Offset end_of(const Cursor& cursor, const Extent& extent, const std::optional<Bound>& to) {
  if (!to || !has_passed(*to)) return kUnbounded;
  const Offset latest = extent.latest.contains(cursor.partition) ? extent.latest.at(cursor.partition) : 0;
  return std::min(latest, std::max(to->offset_for(cursor.partition.number).value_or(latest), cursor.next));
}

bool has_left_out(const Cursor& cursor) { return cursor.first_too_new < cursor.next; }

// A single time tells what was read from what was left out, so it cannot go back while it is needed.
std::int64_t least_until(const Position& position) {
  if (std::ranges::any_of(position.cursors, has_left_out)) return position.until;
  const auto is_sifting = [](const Cursor& cursor) { return cursor.next < cursor.sift_until; };
  return std::ranges::any_of(position.cursors, is_sifting) ? position.since : -kUnbounded;
}

// Goes back to the messages that were too new. The others among them have been read, and are sifted out.
void rewind_to_too_new(Position& position) {
  const bool rewinds = std::ranges::any_of(position.cursors, has_left_out);
  if (rewinds) position.since = position.until;
  for (Cursor& cursor : position.cursors) {
    const bool keeps_sifting = cursor.left() == 0 && cursor.sift_until != kUnbounded;
    if (rewinds) cursor.sift_until = std::max(cursor.next, keeps_sifting ? cursor.sift_until : 0);
    if (has_left_out(cursor)) cursor.last.reset();
    cursor.next = std::min(cursor.next, std::exchange(cursor.first_too_new, kUnbounded));
  }
}

}  // namespace

Extent Extent::of(Client& client, std::span<const Partition> partitions) {
  Offsets earliest = offsets(client, partitions, kEarliest);
  OffsetAnswer latest = ask_for_offsets(client, partitions, kLatest);
  return {std::move(earliest), std::move(latest.offsets), latest.leader_epochs};
}

Position plan(Client& client, const Extent& extent, const Offsets& committed, const Bound& from,
              const std::optional<Bound>& to) {
  Position position{.cluster = client.cluster_id()};
  if (from.kind == Bound::Kind::kTime) position.since = from.millis;
  position.until = until_of(to);
  const bool is_from_past = has_passed(from);
  for (const auto& [partition, start] : starts_for(client, extent, from)) {
    const Offset latest = extent.latest.at(partition);
    Cursor cursor{.partition = partition, .next = start, .sift_until = is_from_past ? latest : kUnbounded};
    if (committed.contains(partition)) {
      cursor.next = committed.at(partition);
      cursor.sift_until = 0;
    }
    cursor.end = end_of(cursor, extent, to);
    position.cursors.push_back(std::move(cursor));
  }
  return position;
}

void extend(Position& position, const Extent& extent, const std::optional<Bound>& to) {
  if (until_of(to) > position.until) rewind_to_too_new(position);
  position.until = std::max(until_of(to), least_until(position));
  Offsets added = extent.earliest;
  for (const Cursor& cursor : position.cursors) added.erase(cursor.partition);
  for (const auto& entry : added) position.cursors.push_back({.partition = entry.first});
  for (Cursor& cursor : position.cursors) {
    cursor.end = end_of(cursor, extent, to);
    cursor.finished = false;
  }
}

}  // namespace ep::kafka
