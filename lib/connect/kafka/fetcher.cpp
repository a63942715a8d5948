#include "connect/kafka/fetcher.hpp"

#include <algorithm>
#include <utility>

#include "core/base/size.hpp"

namespace ep::kafka {
namespace {

Properties reserved_settings() {
  return {{"auto.offset.reset", "error"},
          {"enable.auto.commit", "false"},
          {"enable.auto.offset.store", "false"},
          {"enable.partition.eof", "true"},
          {"allow.auto.create.topics", "false"}};
}

// An equal share of a budget, unless the user's settings say otherwise.
Prefetch share_prefetch(std::size_t partitions, const Config& config) {
  constexpr std::size_t kBudget = 32 * kMiB;
  constexpr std::size_t kOverheadPerMessage = 400;
  const std::size_t bytes = std::clamp(kBudget / std::max<std::size_t>(partitions, 1), 32 * kKiB, 8 * kMiB);
  const auto setting = [&](std::string_view name, std::size_t otherwise) {
    return static_cast<std::size_t>(config.number(name, static_cast<std::int64_t>(otherwise)));
  };
  return {.messages = setting("queued.min.messages", bytes / kOverheadPerMessage),
          .bytes = setting("queued.max.messages.kbytes", bytes / kKiB) * kKiB};
}

Client::Role fetching_role(std::size_t partitions, Prefetch prefetch, const Config& config,
                           std::chrono::milliseconds wait) {
  // The memory for a larger response would come fresh from the kernel each time.
  const std::int64_t fetch_bytes = std::max<std::int64_t>(12 * kMiB, config.number("message.max.bytes", 0));
  // A response has only one batch that is over this limit. Producers share a buffer like our budget among
  // their partitions, so nearly all their batches fit in two shares.
  const std::size_t partition_bytes = std::min(2 * prefetch.bytes, kMiB);
  // How often librdkafka looks whether a full queue has room, for which it goes through all partitions.
  const std::size_t backoff_millis = std::clamp<std::size_t>(partitions / 50, 5, 40);
  return {.defaults = {{"queued.min.messages", std::to_string(prefetch.messages)},
                       {"queued.max.messages.kbytes", std::to_string(prefetch.bytes / kKiB)},
                       {"max.partition.fetch.bytes", std::to_string(partition_bytes)},
                       // It would otherwise follow the limit of one partition's queue.
                       {"fetch.max.bytes", std::to_string(fetch_bytes)},
                       {"fetch.queue.backoff.ms", std::to_string(backoff_millis)},
                       {"fetch.wait.max.ms", std::to_string(wait.count())},
                       {"check.crcs", "true"}},
          .fixed = reserved_settings()};
}

}  // namespace

std::vector<std::string> remove_reserved_settings(Config& config) {
  std::vector<std::string> warnings;
  for (const auto& [name, value] : reserved_settings()) {
    if (config.remove(name).value_or(value) != value)
      warnings.push_back(name + " is ignored: see ep-kafka(7)");
  }
  if (config.remove("group.id")) warnings.emplace_back("group.id is ignored: only --group names a group");
  return warnings;
}

Client::Role control_role(const std::optional<std::string>& group) {
  Client::Role role{.fixed = reserved_settings()};
  // Messages behind an open transaction are still to come, so such a partition is not read to its end.
  role.fixed.emplace_back("isolation.level", "read_uncommitted");
  // For a client that joins no group, this is only how long a commit waits for the coordinator. Closing the
  // client waits with it.
  role.fixed.emplace_back("session.timeout.ms", "1000");
  role.fixed.emplace_back("max.poll.interval.ms", "300000");  // Unused, but it may not be less.
  if (group) role.fixed.emplace_back("group.id", *group);
  return role;
}

Fetcher::Fetcher(const Config& config, std::size_t partitions, std::chrono::milliseconds wait,
                 const Warn& warn)
    : prefetch_(share_prefetch(partitions, config)),
      client_(config, fetching_role(partitions, prefetch_, config, wait), warn),
      puts_off_leaders_(partitions > kManyPartitions) {}

// The offsets are not needed, but no cheaper request goes to every leader.
void Fetcher::connect(std::span<const Partition> partitions) {
  offsets(client_, partitions, kLatest);
  for (const Partition& partition : partitions) open(partition);
}

// If the brokers do not answer, librdkafka will ask again by itself.
void Fetcher::OpenTopic::refresh() {
  constexpr int kTimeoutMillis = 2000;
  if (topic.try_count_partitions(kTimeoutMillis, partitions) != kNoError) partitions = INT32_MAX;
}

rd_kafka_topic_t* Fetcher::open(const Partition& partition) {
  auto found = topics_.find(partition.topic);
  if (found == topics_.end())
    found = topics_.emplace(partition.topic, OpenTopic{{client_, partition.topic}}).first;
  OpenTopic& open = found->second;
  if (partition.number >= open.partitions && !puts_off_leaders_) open.refresh();
  return open.topic.get();
}

void Fetcher::find_leaders() {
  if (!std::exchange(puts_off_leaders_, false)) return;
  for (auto& entry : topics_) entry.second.refresh();
}

}  // namespace ep::kafka
