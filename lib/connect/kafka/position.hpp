// How far a topic has been read, and how far it is to be read: what a checkpoint holds of a consumer.
#pragma once

#include <cstdint>
#include <deque>
#include <limits>
#include <optional>
#include <string>

#include "connect/kafka/handles.hpp"
#include "connect/source/feed.hpp"
#include "core/base/state.hpp"

namespace ep::kafka {

inline constexpr std::int64_t kUnbounded = std::numeric_limits<std::int64_t>::max();

// The last message before a cursor. As long as it is in its place, the topic is the one that was read.
struct LastMessage {
  Offset offset = 0;
  std::optional<std::uint64_t> digest;  // Nothing before it has been fetched.
};

struct Cursor {
  Partition partition;
  source::SplitId split = 0;
  Offset next = 0;
  Offset end = kUnbounded;
  // The first message that was left out as too new for --to. A group's next run must not miss it.
  Offset first_too_new = kUnbounded;
  // A time in --from leaves out older messages only before this offset. What arrives later is news.
  Offset sift_until = 0;
  bool finished = false;
  std::optional<LastMessage> last;
  std::string topic_id;  // Empty if it is not known.

  Offset left() const { return finished || next > end ? 0 : end - next; }
};

struct Position {
  // The message timestamps that are wanted, in milliseconds: from `since`, and before `until`. Saved, because
  // "2h" means another time when a run is resumed.
  std::int64_t since = -kUnbounded;
  std::int64_t until = kUnbounded;
  std::string cluster;             // Its id. Offsets mean nothing on another cluster.
  std::deque<Cursor> cursors;      // Adding one moves no other.
  bool awaits_producers = false;   // It was saved during an outage, or just after one.
  std::int64_t leader_epochs = 0;  // Their sum, when the last run started.

  // How many offsets are still to be read, if the ends are fixed.
  Offset left() const;
  bool has_fixed_ends() const { return !cursors.empty() && cursors.front().end != kUnbounded; }

  void save(StateWriter& out) const;
  // Format 1 knew only one topic, and leaves the cursors without its name.
  static Position restore(StateReader& in);
};

}  // namespace ep::kafka
