// The clients of a consumer. Some fetch messages. Another asks about partitions and commits offsets, since a
// broker answers a connection's requests in order, and these would wait behind every long fetch.
#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "connect/kafka/topic.hpp"

namespace ep::kafka {

// A user's file is often shared with other clients, so settings that a consumer must choose itself are
// dropped rather than refused. Returns a warning for each.
std::vector<std::string> remove_reserved_settings(Config& config);

Client::Role control_role(const std::optional<std::string>& group);

inline constexpr std::size_t kManyPartitions = 64;

// How much librdkafka reads ahead in each partition.
struct Prefetch {
  std::size_t messages = 0;
  std::size_t bytes = 0;

  bool reaches(const Prefetch& limit) const { return messages >= limit.messages || bytes >= limit.bytes; }
};

// One client that fetches messages.
class Fetcher {
 public:
  // Does not connect yet. Its `partitions` share a budget for prefetching. A broker may hold a fetch for
  // which it has no message for `wait`.
  Fetcher(const Config& config, std::size_t partitions, std::chrono::milliseconds wait, const Warn& warn);

  // To the leaders of all `partitions`. Throws Failure.
  void connect(std::span<const Partition> partitions);
  // The topic of a partition that is about to be read. May wait a moment for its metadata.
  rd_kafka_topic_t* open(const Partition& partition);
  // Once librdkafka knows the leaders, starting one partition has it go through all the others. So among
  // many, open() does not ask for them before this, which should follow the first starts.
  void find_leaders();

  Client& client() { return client_; }
  Prefetch prefetch() const { return prefetch_; }
  std::size_t queue_count() const { return queue_count_; }

 private:
  friend class FetchQueue;

  struct OpenTopic {
    Topic topic;
    std::int32_t partitions = 0;  // As far as the client knows.

    void refresh();
  };

  Prefetch prefetch_;
  Client client_;
  std::map<std::string, OpenTopic> topics_;
  std::size_t queue_count_ = 0;
  bool puts_off_leaders_;
};

}  // namespace ep::kafka
