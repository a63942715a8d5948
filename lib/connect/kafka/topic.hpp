// What the brokers know of one topic: its partitions and their offsets.
#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "connect/kafka/client.hpp"

namespace ep::kafka {

// Offsets are looked up by a time in milliseconds, or by one of these.
inline constexpr std::int64_t kEarliest = RD_KAFKA_OFFSET_BEGINNING;
inline constexpr std::int64_t kLatest = RD_KAFKA_OFFSET_END;

using Settings = std::map<std::string, std::string>;

class Topic {
 public:
  Topic(Client& client, std::string name);

  const std::string& name() const { return name_; }
  // "topic orders, partition 3"
  std::string name_of(Partition partition) const;
  rd_kafka_topic_t* get() const { return handle_.get(); }
  Client& client() const { return client_; }

  // One attempt each, from any thread. The result is set only on success.
  Error try_count_partitions(int timeout_ms, Partition& count) const;
  Error try_offsets(std::span<const Partition> partitions, std::int64_t when, int timeout_ms,
                    Offsets& offsets) const;
  // Those whose leader does not answer. Empty if no broker does.
  std::vector<Partition> find_unreachable(std::span<const Partition> partitions) const;
  // Nothing if the brokers withhold them or do not answer, and none if they have no such thing.
  std::optional<Settings> settings() const;
  bool may_be_compacted() const;

  // These insist, and throw Failure. A topic that the broker may be creating for us gets `grace` to appear.
  Partition count_partitions(std::chrono::milliseconds grace = {}) const;
  Offsets offsets(std::span<const Partition> partitions, std::int64_t when) const;

 private:
  Client& client_;
  std::string name_;
  TopicHandle handle_;
};

// "topic orders", or "topic orders, partitions 1, 4" if any are given.
std::string describe_partitions(std::string_view topic, std::span<const Partition> partitions);

// The number of partitions of every topic that we may see. Throws Failure.
std::map<std::string, Partition> list_topics(Client& client);

}  // namespace ep::kafka
