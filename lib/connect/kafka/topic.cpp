#include "connect/kafka/topic.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "core/base/error.hpp"
#include "core/base/text.hpp"

namespace ep::kafka {
namespace {

Error ask_for_metadata(const Client& client, bool all_topics, rd_kafka_topic_t* topic, int timeout_ms,
                       MetadataHandle& metadata) {
  const rd_kafka_metadata_t* answer = nullptr;
  const Error error = rd_kafka_metadata(client.get(), all_topics ? 1 : 0, topic, &answer, timeout_ms);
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

// The library passes over a partition that has no leader, and leaves our question in its place.
bool is_any_unanswered(const Offsets& answer) {
  return std::ranges::any_of(answer, [](const auto& entry) { return entry.second < 0; });
}

OffsetList question_for(std::span<const Partition> partitions, std::int64_t when) {
  Offsets question;
  for (const Partition& partition : partitions) question[partition] = when;
  return OffsetList{question};
}

}  // namespace

Topic::Topic(Client& client, std::string name)
    : client_(client), name_(std::move(name)), handle_(client.open_topic(name_)) {}

Error Topic::try_count_partitions(int timeout_ms, std::int32_t& count) const {
  MetadataHandle metadata;
  if (const Error error = ask_for_metadata(client_, false, get(), timeout_ms, metadata); error != kNoError) {
    return error;
  }
  if (metadata->topic_cnt == 0) return RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART;
  if (metadata->topics->err == kNoError) count = metadata->topics->partition_cnt;
  return metadata->topics->err;
}

std::optional<Settings> Topic::settings() const {
  constexpr int kTimeoutMillis = 3000;
  MetadataHandle metadata;
  if (ask_for_metadata(client_, false, get(), kTimeoutMillis, metadata) != kNoError) return std::nullopt;
  const QueueHandle replies{rd_kafka_queue_new(client_.get())};
  const ResourceHandle resource{rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC, name_.c_str())};
  const AdminOptionsHandle options{
      rd_kafka_AdminOptions_new(client_.get(), RD_KAFKA_ADMIN_OP_DESCRIBECONFIGS)};
  rd_kafka_AdminOptions_set_request_timeout(options.get(), kTimeoutMillis, nullptr, 0);
  // Any broker knows. The library would wait for the controller, which may not be in reach.
  if (metadata->broker_cnt > 0) {
    const std::int32_t broker =
        metadata->orig_broker_id >= 0 ? metadata->orig_broker_id : metadata->brokers->id;
    rd_kafka_AdminOptions_set_broker(options.get(), broker, nullptr, 0);
  }
  rd_kafka_ConfigResource_t* question = resource.get();
  rd_kafka_DescribeConfigs(client_.get(), &question, 1, options.get(), replies.get());
  const EventHandle reply{rd_kafka_queue_poll(replies.get(), -1)};
  const Error error = reply ? rd_kafka_event_error(reply.get()) : RD_KAFKA_RESP_ERR__TIMED_OUT;
  if (error == RD_KAFKA_RESP_ERR__UNSUPPORTED_FEATURE) return Settings{};
  if (error != kNoError) return std::nullopt;
  std::size_t count = 0;
  const auto* answers =
      rd_kafka_DescribeConfigs_result_resources(rd_kafka_event_DescribeConfigs_result(reply.get()), &count);
  if (count == 0 || rd_kafka_ConfigResource_error(answers[0]) != kNoError) return std::nullopt;
  const auto* entries = rd_kafka_ConfigResource_configs(answers[0], &count);
  Settings settings;
  for (const rd_kafka_ConfigEntry_t* entry : std::span{entries, count}) {
    const char* value = rd_kafka_ConfigEntry_value(entry);
    if (value != nullptr) settings[rd_kafka_ConfigEntry_name(entry)] = value;
  }
  return settings;
}

bool Topic::may_be_compacted() const { return settings().value_or(Settings{})["cleanup.policy"] != "delete"; }

std::int32_t Topic::count_partitions(std::chrono::milliseconds grace) const {
  const auto grace_ends = std::chrono::steady_clock::now() + grace;
  std::int32_t count = 0;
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

Error try_offsets(const Client& client, std::span<const Partition> partitions, std::int64_t when,
                  int timeout_ms, OffsetAnswer& answer, std::size_t per_request) {
  OffsetAnswer all;
  while (!partitions.empty()) {
    const std::span<const Partition> some = partitions.first(std::min(partitions.size(), per_request));
    partitions = partitions.subspan(some.size());
    const OffsetList list = question_for(some, when);
    const Error error =
        OffsetList::first_error(rd_kafka_offsets_for_times(client.get(), list.get(), timeout_ms), list.get());
    if (error != kNoError) return error;
    all.offsets.merge(list.offsets());
    all.leader_epochs += list.sum_leader_epochs();
  }
  if (when < 0 && is_any_unanswered(all.offsets)) return RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE;
  answer = std::move(all);
  return kNoError;
}

OffsetAnswer ask_for_offsets(Client& client, std::span<const Partition> partitions, std::int64_t when) {
  OffsetAnswer answer;
  client.insist("get the offsets from the leaders of " + describe(partitions),
                [&](int timeout_ms) { return try_offsets(client, partitions, when, timeout_ms, answer); });
  return answer;
}

Error try_metadata(const Client& client, bool all_topics, int timeout_ms, MetadataHandle& metadata) {
  return ask_for_metadata(client, all_topics, nullptr, timeout_ms, metadata);
}

std::map<std::string, std::int32_t> list_topics(Client& client) {
  MetadataHandle metadata;
  client.insist(fmt::format("list the topics on {}", client.brokers()),
                [&](int timeout_ms) { return try_metadata(client, true, timeout_ms, metadata); });
  std::map<std::string, std::int32_t> topics;
  for (const auto& topic : std::span{metadata->topics, static_cast<std::size_t>(metadata->topic_cnt)}) {
    if (topic.err != RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART) topics[topic.topic] = topic.partition_cnt;
  }
  return topics;
}

}  // namespace ep::kafka
