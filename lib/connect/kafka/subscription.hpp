// Finds the partitions that a source is to read.
#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <string>

#include "connect/kafka/selection.hpp"
#include "connect/kafka/topic.hpp"

namespace ep::kafka {

class Subscription {
 public:
  using Leaders = std::map<Partition, std::int32_t>;  // -1 is none.

  Subscription(Client& client, TopicChoice topics, PartitionChoice partitions);

  Client& client() const { return client_; }
  const TopicChoice& topics() const { return topics_; }
  // One word, which is the same for the same choice of topics and partitions.
  std::string digest() const;

  // One attempt, from any thread. On success, `leaders` has the chosen partitions.
  Error try_list(int timeout_ms, Leaders& leaders) const;
  // Those whose leader does not answer. Empty if no broker does.
  Partitions find_unreachable() const;
  // Whether a chosen partition of `topic` is known to have a message that is stamped at `time` or later.
  bool has_messages_since(const std::string& topic, ProcessingTime time, int timeout_ms) const;

  // These insist, and throw Failure.
  Partitions list() const;
  // Checks that the options can be meant for the topics. Returns how many partitions these have, chosen or
  // not.
  std::size_t check() const;

 private:
  // Of all the partitions of the topics, chosen or not.
  Error try_find_leaders(int timeout_ms, Leaders& leaders) const;
  Leaders find_leaders() const;
  void keep_chosen(Leaders& leaders) const;

  Client& client_;
  TopicChoice topics_;
  PartitionChoice partitions_;
  std::list<Topic> named_;
};

}  // namespace ep::kafka
