// What to read: --topic, --from, --to, --partitions and --shard. The parsers throw UsageError.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/base/state.hpp"
#include "core/base/time.hpp"
#include "sql/calendar/zone.hpp"

namespace re2 {
class RE2;
}  // namespace re2

namespace ep::kafka {

struct Bound {
  enum class Kind { kBeginning, kEnd, kTime, kOffsets, kLast };
  static constexpr std::int32_t kEveryPartition = -1;

  Kind kind = Kind::kBeginning;
  std::int64_t millis = 0;  // Of a kTime: the first message timestamp that is not before it.
  std::int64_t count = 0;   // Of a kLast.
  std::map<std::int32_t, std::int64_t> offsets;  // Of a kOffsets, by partition.

  std::optional<std::int64_t> offset_for(std::int32_t partition) const;
};

// Reads "beginning", "end", a time, a duration before `now`, "offset:7", "offset:0=7,2=40" or "last:10".
// `flag` is for messages.
Bound parse_bound(std::string_view flag, std::string_view text, calendar::Zone zone, ProcessingTime now);

// Throws UsageError for a name that Kafka does not allow.
void check_topic_name(std::string_view topic);

class TopicChoice {
 public:
  // A name, or a regular expression if it starts with ^, as in librdkafka.
  void add(const std::string& text);

  const std::vector<std::string>& arguments() const { return arguments_; }
  const std::vector<std::string>& names() const { return names_; }
  bool has_pattern() const { return !patterns_.empty(); }
  // No pattern matches Kafka's own topics, which start with two underscores.
  bool contains(std::string_view topic) const;
  // "topic orders" or "topics orders, refunds"
  std::string description() const;

 private:
  std::vector<std::string> arguments_;
  std::vector<std::string> names_;
  std::vector<std::shared_ptr<const re2::RE2>> patterns_;
};

// Applies to each topic.
class PartitionChoice {
 public:
  // All of them.
  PartitionChoice() = default;
  // "0,2,4-7"
  static PartitionChoice list(std::string_view text);
  // "2/3" is the second of three shards: partitions 1, 4, 7 and so on.
  static PartitionChoice shard(std::string_view text);

  bool contains(std::int32_t partition) const;
  // The highest number in the list, or 0 without one.
  std::int64_t last_listed() const;
  void save(StateWriter& out) const;

 private:
  std::vector<std::pair<std::int64_t, std::int64_t>> ranges_;
  std::int64_t shard_ = 0;
  std::int64_t shards_ = 1;
};

}  // namespace ep::kafka
