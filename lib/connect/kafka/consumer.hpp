// Kafka topics as the feed of a source.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "connect/kafka/config.hpp"
#include "connect/kafka/selection.hpp"
#include "connect/source/events/event_maker.hpp"
#include "connect/source/feed.hpp"
#include "connect/source/options.hpp"
#include "sql/calendar/zone.hpp"

namespace ep::kafka {

struct ConsumerOptions {
  ClientOptions client;
  std::optional<TopicChoice> topic;
  std::optional<std::string> from;
  std::optional<std::string> to;
  std::optional<std::string> group;
  std::optional<PartitionChoice> partitions;
  std::optional<Duration> max_writer_lag;
  bool reads_headers = true;  // Whether the source needs those of a JSON message, which are slow to get.
  bool payload_only = false;  // Keys, headers and tombstones stay out of the stream.
  source::Lateness lateness;

  // --from alone may be meant for a followed file.
  bool given() const {
    return client.given() || topic || to || group || partitions || max_writer_lag || payload_only;
  }
};

// Does not connect yet. `zone` is for --from and --to. `maker` outlives the feed, and tells the event times
// in a backlog; without one, backlogs are not scanned. Throws UsageError.
std::unique_ptr<source::Feed> make_consumer(const ConsumerOptions& options, calendar::Zone zone,
                                            const source::EventMaker* maker);

// For --describe: a line for each topic. Throws Failure.
std::string describe_topics(const ClientOptions& options, const Warn& warn);

}  // namespace ep::kafka
