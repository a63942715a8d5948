// The live pipelines that write a source's topics. A topic carries no watermarks, so it is just as quiet when
// such a pipeline is down or behind as when it has no results. Their receipts tell the difference.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <stop_token>
#include <string>

#include "connect/kafka/receipt_requests.hpp"
#include "connect/kafka/subscription.hpp"

namespace ep::kafka {

struct Writer {
  std::string group;
  std::string topic;
  Progress progress;
};

// For one thread at a time.
class Writers {
 public:
  explicit Writers(const Subscription& subscription) : subscription_(subscription) {}

  // Asks the brokers, and returns the one with the least watermark. If they do not answer for a writer, what
  // was known of it stands.
  std::optional<Writer> find_slowest(const std::stop_token& stop);

 private:
  void refresh(const std::set<std::string>& names, const std::stop_token& stop);
  std::set<std::string> upstream_of(const TopicChoice& topics) const;
  bool feeds_itself(const Writer& writer) const;
  bool is_retired(const Writer& writer) const;

  const Subscription& subscription_;
  std::map<std::string, SinkGroup> groups_;  // Of the whole cluster.
  ProcessingTime listed_at_;
};

}  // namespace ep::kafka
