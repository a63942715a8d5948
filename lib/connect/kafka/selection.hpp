// Which part of a topic to read: --from, --to, --partitions and --shard. The parsers throw UsageError.
#pragma once

#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "core/base/time.hpp"
#include "sql/calendar/zone.hpp"

namespace ep::kafka {

struct Bound {
  enum class Kind { kBeginning, kEnd, kTime };

  Kind kind = Kind::kBeginning;
  std::int64_t millis = 0;  // Of a kTime: the first message timestamp that is not before it.
};

// Reads "beginning", "end", a time, or a duration before `now`. `flag` is for messages.
Bound parse_bound(std::string_view flag, std::string_view text, calendar::Zone zone, ProcessingTime now);

class PartitionChoice {
 public:
  // All of them.
  PartitionChoice() = default;
  // "0,2,4-7"
  static PartitionChoice list(std::string_view text);
  // "2/3" is the second of three shards: partitions 1, 4, 7 and so on.
  static PartitionChoice shard(std::string_view text);

  // Those that are chosen of a topic with `count` partitions, in order.
  std::vector<std::int32_t> among(std::int32_t count) const;
  // How many partitions the topic must have for the list to make sense.
  std::int64_t least_count() const;

 private:
  std::vector<std::pair<std::int64_t, std::int64_t>> ranges_;
  std::int64_t shard_ = 0;
  std::int64_t shards_ = 1;
};

}  // namespace ep::kafka
