#include "connect/kafka/topic.hpp"

#include <fmt/format.h>

#include "core/base/error.hpp"
#include "core/base/text.hpp"

namespace ep::kafka {
namespace {

// Of all topics, if `topic` is null.
Error ask_for_metadata(const Client& client, rd_kafka_topic_t* topic, int timeout_ms,
                       MetadataHandle& metadata) {
  const rd_kafka_metadata_t* answer = nullptr;
  const Error error = rd_kafka_metadata(client.get(), topic == nullptr ? 1 : 0, topic, &answer, timeout_ms);
  metadata.reset(answer);
  return error;
}

[[noreturn]] void throw_unknown_topic(Client& client, const std::string& name) {
  std::vector<std::string> names;
  for (const auto& topic : list_topics(client)) {
    if (topic.first != name) names.push_back(topic.first);
  }
  const std::optional<std::string> near = nearest(name, names);
  throw Failure{fmt::format("unknown topic {}: it does not exist on {}{}", name, client.brokers(),
                            near ? fmt::format("; did you mean {}?", printable(*near)) : "")};
}

}  // namespace

Topic::Topic(Client& client, std::string name)
    : client_(client), name_(std::move(name)), handle_(client.open_topic(name_)) {}

Error Topic::try_count_partitions(int timeout_ms, Partition& count) const {
  MetadataHandle metadata;
  if (const Error error = ask_for_metadata(client_, get(), timeout_ms, metadata); error != kNoError) {
    return error;
  }
  if (metadata->topic_cnt == 0) return RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART;
  if (metadata->topics->err == kNoError) count = metadata->topics->partition_cnt;
  return metadata->topics->err;
}

Error Topic::try_offsets(std::span<const Partition> partitions, std::int64_t when, int timeout_ms,
                         Offsets& offsets) const {
  if (partitions.empty()) return kNoError;
  Offsets question;
  for (const Partition partition : partitions) question[partition] = when;
  const OffsetList list{name_, question};
  const Error error =
      OffsetList::first_error(rd_kafka_offsets_for_times(client_.get(), list.get(), timeout_ms), list.get());
  if (error != kNoError) return error;
  // The library passes over a partition that has no leader, and leaves our question in its place.
  Offsets answer = list.offsets();
  for (const auto& entry : answer) {
    if (when < 0 && entry.second < 0) return RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE;
  }
  offsets = std::move(answer);
  return kNoError;
}

Partition Topic::count_partitions(std::chrono::milliseconds grace) const {
  const auto grace_ends = std::chrono::steady_clock::now() + grace;
  Partition count = 0;
  bool unknown = false;
  client_.insist(fmt::format("open topic {} on {}", name_, client_.brokers()), [&](int timeout_ms) {
    const Error error = try_count_partitions(timeout_ms, count);
    unknown =
        error == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART && std::chrono::steady_clock::now() >= grace_ends;
    return unknown ? kNoError : error;
  });
  if (unknown) throw_unknown_topic(client_, name_);
  return count;
}

Offsets Topic::offsets(std::span<const Partition> partitions, std::int64_t when) const {
  Offsets found;
  client_.insist(fmt::format("get the offsets of topic {} from its partitions' leaders", name_),
                 [&](int timeout_ms) { return try_offsets(partitions, when, timeout_ms, found); });
  return found;
}

std::map<std::string, Partition> list_topics(Client& client) {
  MetadataHandle metadata;
  client.insist(fmt::format("list the topics on {}", client.brokers()),
                [&](int timeout_ms) { return ask_for_metadata(client, nullptr, timeout_ms, metadata); });
  std::map<std::string, Partition> topics;
  for (const auto& topic : std::span{metadata->topics, static_cast<std::size_t>(metadata->topic_cnt)}) {
    if (topic.err != RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART) topics[topic.topic] = topic.partition_cnt;
  }
  return topics;
}

}  // namespace ep::kafka
