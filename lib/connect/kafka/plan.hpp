// Works out where reading starts and ends. Start offsets are resolved here, and never by librdkafka's
// auto.offset.reset, which would also skip deleted messages without a word.
#pragma once

#include <optional>
#include <span>

#include "connect/kafka/position.hpp"
#include "connect/kafka/selection.hpp"
#include "connect/kafka/topic.hpp"

namespace ep::kafka {

// What the partitions hold at start-up.
struct Extent {
  Offsets earliest;
  Offsets latest;
  std::int64_t leader_epochs = 0;  // See OffsetAnswer.

  static Extent of(Client& client, std::span<const Partition> partitions);
};

// For a first run. `committed` are the group's offsets, which go before `from`. Leaves the splits unset.
Position plan(Client& client, const Extent& extent, const Offsets& committed, const Bound& from,
              const std::optional<Bound>& to);

// For a later run of a group: moves the end to `to`, and adds cursors for the partitions that are new. Leaves
// their splits unset.
void extend(Position& position, const Extent& extent, const std::optional<Bound>& to);

}  // namespace ep::kafka
