// What the brokers know of topics: their partitions, offsets and settings. Functions that start with `try_`
// make one attempt, from any thread, and set their result only on success. The others insist, and throw
// Failure.
#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <span>
#include <string>

#include "connect/kafka/client.hpp"

namespace ep::kafka {

using Settings = std::map<std::string, std::string>;

class Topic {
 public:
  Topic(Client& client, std::string name);

  const std::string& name() const { return name_; }
  rd_kafka_topic_t* get() const { return handle_.get(); }
  Client& client() const { return client_; }

  Error try_count_partitions(int timeout_ms, std::int32_t& count) const;
  // A topic that the broker may be creating gets `grace` to appear.
  std::int32_t count_partitions(std::chrono::milliseconds grace = {}) const;

  // Nothing if the brokers withhold them or do not answer, and none if they have no such thing.
  std::optional<Settings> settings() const;
  bool may_be_compacted() const;

 private:
  Client& client_;
  std::string name_;
  TopicHandle handle_;
};

// Offsets are looked up by a time in milliseconds, or by one of these.
inline constexpr std::int64_t kEarliest = RD_KAFKA_OFFSET_BEGINNING;
inline constexpr std::int64_t kLatest = RD_KAFKA_OFFSET_END;

// librdkafka's work grows with the square of a request's partitions.
inline constexpr std::size_t kPartitionsPerRequest = 400;

struct OffsetAnswer {
  Offsets offsets;
  // Their sum. A partition's epoch grows with each change of its leader, also when a lone broker restarts.
  std::int64_t leader_epochs = 0;
};

Error try_offsets(const Client& client, std::span<const Partition> partitions, std::int64_t when,
                  int timeout_ms, OffsetAnswer& answer, std::size_t per_request = kPartitionsPerRequest);
OffsetAnswer ask_for_offsets(Client& client, std::span<const Partition> partitions, std::int64_t when);
inline Offsets offsets(Client& client, std::span<const Partition> partitions, std::int64_t when) {
  return ask_for_offsets(client, partitions, when).offsets;
}

// Of all the topics that we may see, or else of those that the client has open.
Error try_metadata(const Client& client, bool all_topics, int timeout_ms, MetadataHandle& metadata);
// The number of partitions of every topic that we may see.
std::map<std::string, std::int32_t> list_topics(Client& client);

}  // namespace ep::kafka
