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

// How much librdkafka reads ahead in each partition.
struct Prefetch {
  std::size_t messages = 0;
  std::size_t bytes = 0;

  bool reaches(const Prefetch& limit) const { return messages >= limit.messages || bytes >= limit.bytes; }
};

// How long a broker may hold a fetch for which it has no message. A new message ends the wait at once. But a
// partition whose queue was full was left out of the fetch, and has to sit the wait out.
inline constexpr std::chrono::milliseconds kShortFetchWait{100};
inline constexpr std::chrono::milliseconds kLongFetchWait{500};

class Fetcher {
 public:
  // Does not connect yet. The `partitions` that will be read share a budget for prefetching.
  Fetcher(const Config& config, std::size_t partitions, const Warn& warn,
          std::chrono::milliseconds wait = kShortFetchWait);

  // To the leaders of all `partitions`. Throws Failure.
  void connect(std::span<const Partition> partitions);
  // The topic of a partition that is about to be read. May wait a moment for its metadata.
  rd_kafka_topic_t* open(const Partition& partition);
  // Once librdkafka knows the leaders, starting one partition has it go through all the others. So open()
  // does not ask for them before this, which should follow the first starts.
  void find_leaders();
  // For requests. Among many partitions, it is one that leaves those leaders unknown.
  Client& client() { return wide_ ? wide_->client_ : client_; }
  Client& fetching_client() { return client_; }
  // FetchQueue keeps count.
  std::size_t& queues() { return queues_; }
  Prefetch prefetch() const { return prefetch_; }
  // See Client.
  void serve();
  std::uint64_t refreshes() const { return client_.refreshes() + (wide_ ? wide_->refreshes() : 0); }

  // Among many partitions the shares are small, and would starve one that has much of the data. So a few may
  // borrow a place with another fetcher, whose shares are large. Returns null if there is none.
  std::shared_ptr<Fetcher> borrow_wide() const { return has_wide_place() ? wide_ : nullptr; }
  bool has_wide_place() const;

 private:
  struct OpenTopic {
    Topic topic;
    std::int32_t partitions = 0;  // As far as the client knows.

    void refresh();
  };

  Prefetch prefetch_;
  Client client_;
  std::map<std::string, OpenTopic> topics_;
  std::size_t queues_ = 0;
  bool puts_off_leaders_;
  std::shared_ptr<Fetcher> wide_;
};

}  // namespace ep::kafka
