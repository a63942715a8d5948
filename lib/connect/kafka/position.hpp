// How far a topic has been read, and how far it is to be read: what a checkpoint holds of a consumer.
#pragma once

#include <cstdint>
#include <deque>
#include <limits>
#include <string>

#include "connect/kafka/handles.hpp"
#include "connect/source/feed.hpp"
#include "core/base/state.hpp"

namespace ep::kafka {

inline constexpr std::int64_t kUnbounded = std::numeric_limits<std::int64_t>::max();

struct Cursor {
  Partition partition = 0;
  source::Lane lane = 0;
  Offset next = 0;
  Offset end = kUnbounded;
  // The first message that was left out as too new for --to. A group's next run must not miss it.
  Offset first_too_new = kUnbounded;
  // A time in --from leaves out older messages only before this offset. What arrives later is news.
  Offset sift_until = 0;
  bool finished = false;

  Offset left() const { return finished || next > end ? 0 : end - next; }
};

struct Position {
  // The message timestamps that are wanted, in milliseconds: from `since`, and before `until`. Saved, because
  // "2h" means another time when a run is resumed.
  std::int64_t since = -kUnbounded;
  std::int64_t until = kUnbounded;
  std::string cluster;         // Its id. Offsets mean nothing on another cluster.
  std::deque<Cursor> cursors;  // Adding one moves no other.

  void save(StateWriter& out) const;
  static Position restore(StateReader& in);

  // Where a group is to go on.
  Offsets committable() const;
};

}  // namespace ep::kafka
