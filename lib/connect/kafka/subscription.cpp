#include "connect/kafka/subscription.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <span>
#include <utility>

#include "core/base/error.hpp"
#include "core/base/hash.hpp"

namespace ep::kafka {

Subscription::Subscription(Client& client, TopicChoice topics, PartitionChoice partitions)
    : client_(client), topics_(std::move(topics)), partitions_(std::move(partitions)) {
  for (const std::string& name : topics_.names()) named_.emplace_back(client, name);
}

Error Subscription::try_find_leaders(int timeout_ms, Leaders& leaders) const {
  MetadataHandle metadata;
  if (const Error error = try_metadata(client_, topics_.has_pattern(), timeout_ms, metadata);
      error != kNoError) {
    return error;
  }
  leaders.clear();
  for (const auto& topic : std::span{metadata->topics, static_cast<std::size_t>(metadata->topic_cnt)}) {
    if (!topics_.contains(topic.topic)) continue;
    if (topic.err != kNoError) return topic.err;
    for (const auto& partition : std::span{topic.partitions, static_cast<std::size_t>(topic.partition_cnt)}) {
      leaders[{topic.topic, partition.id}] = partition.leader;
    }
  }
  const auto is_found = [&](const Topic& topic) { return leaders.contains({topic.name(), 0}); };
  return std::ranges::all_of(named_, is_found) ? kNoError : RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART;
}

// Each named topic is asked for by itself first, so that an error can name it.
Subscription::Leaders Subscription::find_leaders() const {
  for (const Topic& topic : named_) topic.count_partitions();
  Leaders leaders;
  client_.insist(fmt::format("open {} on {}", topics_.description(), client_.brokers()),
                 [&](int timeout_ms) { return try_find_leaders(timeout_ms, leaders); });
  return leaders;
}

void Subscription::keep_chosen(Leaders& leaders) const {
  std::erase_if(leaders, [&](const auto& entry) { return !partitions_.contains(entry.first.number); });
}

std::string Subscription::digest() const {
  StateWriter out;
  for (const std::string& topic : topics_.arguments()) out.text(topic);
  partitions_.save(out);
  return fmt::format("{:x}", hash_bytes(out.bytes()));
}

Error Subscription::try_list(int timeout_ms, Leaders& leaders) const {
  const Error error = try_find_leaders(timeout_ms, leaders);
  keep_chosen(leaders);
  return error;
}

Partitions Subscription::list() const {
  Leaders leaders = find_leaders();
  keep_chosen(leaders);
  const auto partitions = std::views::keys(leaders);
  return {partitions.begin(), partitions.end()};
}

std::size_t Subscription::check() const {
  const Leaders leaders = find_leaders();
  if (leaders.empty()) {
    throw Failure{fmt::format("nothing on {} matches {}; --describe lists the topics", client_.brokers(),
                              topics_.description())};
  }
  std::int32_t last = 0;
  for (const auto& entry : leaders) last = std::max(last, entry.first.number);
  if (partitions_.last_listed() > last) {
    throw Failure{fmt::format("{} has no partition {}: its last is {}", topics_.description(),
                              partitions_.last_listed(), last)};
  }
  return leaders.size();
}

Partitions Subscription::find_unreachable() const {
  constexpr int kTimeoutMillis = 500;
  Leaders leaders;
  if (try_list(kTimeoutMillis, leaders) != kNoError) return {};
  std::map<std::int32_t, bool> answers{{-1, false}};  // By leader.
  Partitions unreachable;
  for (const auto& [partition, leader] : leaders) {
    const auto [answer, is_new] = answers.try_emplace(leader);
    OffsetAnswer ignored;
    if (is_new)
      answer->second = try_offsets(client_, {&partition, 1}, kLatest, kTimeoutMillis, ignored) == kNoError;
    if (!answer->second) unreachable.push_back(partition);
  }
  return unreachable;
}

bool Subscription::has_messages_since(const std::string& topic, ProcessingTime time, int timeout_ms) const {
  Leaders leaders;
  if (try_list(timeout_ms, leaders) != kNoError) return false;
  Partitions partitions;
  for (const Partition& partition : std::views::keys(leaders)) {
    if (partition.topic == topic) partitions.push_back(partition);
  }
  const std::int64_t millis = std::chrono::floor<std::chrono::milliseconds>(time.time_since_epoch()).count();
  OffsetAnswer first;
  try_offsets(client_, partitions, millis, timeout_ms, first);
  // A partition without a leader is left with our question.
  return std::ranges::any_of(std::views::values(first.offsets),
                             [&](Offset offset) { return offset >= 0 && offset != millis; });
}

}  // namespace ep::kafka
