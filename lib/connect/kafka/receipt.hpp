// What a sink commits with each transaction: the text beside an offset of the consumer group that is named
// after its transactional id. The sink's next run reads it, and so do the sources that read its topic.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "connect/kafka/outbox.hpp"
#include "core/base/time.hpp"

namespace ep::kafka {

// A pipeline that has no watermark after this long may never have one, and is not waited for.
inline constexpr std::chrono::seconds kTimeToFirstWatermark{30};

// How far a live pipeline has got.
struct Progress {
  EventTime watermark = kBeginningOfTime;  // All its older results are in the topic.
  ProcessingTime reported_at;
  std::vector<std::string> inputs;  // The topics and patterns that it reads on the same cluster.
};

// How a pipeline's sources name their topics to its sinks, which may write to another cluster.
inline std::string qualified_topic(const std::string& cluster, const std::string& topic) {
  return cluster + '/' + topic;
}

struct Receipt {
  Mark mark;
  std::uint64_t owner = 0;  // The run that took the id over last.
  std::optional<Progress> progress;

  // Leaves the progress out if it is at the end of time, or has more inputs than brokers would take.
  std::string text() const;
  static std::optional<Receipt> parse(std::string_view text);
};

}  // namespace ep::kafka
