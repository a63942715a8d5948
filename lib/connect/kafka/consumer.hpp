// A Kafka topic as the feed of a source.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "connect/kafka/config.hpp"
#include "connect/kafka/selection.hpp"
#include "connect/source/feed.hpp"
#include "sql/calendar/zone.hpp"

namespace ep::kafka {

struct ConsumerOptions {
  ClientOptions client;
  std::optional<std::string> topic;
  std::optional<std::string> from;
  std::optional<std::string> to;
  std::optional<std::string> group;
  std::optional<PartitionChoice> partitions;
  bool wants_headers = true;  // If not, a JSON message comes without them, which is faster.

  bool given() const { return client.given() || topic || from || to || group || partitions; }
};

// Does not connect yet. `zone` is for --from and --to. Throws UsageError.
std::unique_ptr<source::Feed> make_consumer(const ConsumerOptions& options, calendar::Zone zone);

// For --describe: a line for each topic. Throws Failure.
std::string describe_topics(const ClientOptions& options, const Warn& warn);

}  // namespace ep::kafka
