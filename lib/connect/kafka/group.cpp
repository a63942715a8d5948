#include "connect/kafka/group.hpp"

#include <fmt/format.h>

#include <cstring>

#include "connect/io/signals.hpp"
#include "core/base/error.hpp"
#include "core/base/state.hpp"

namespace ep::kafka {
namespace {

constexpr std::chrono::seconds kTimeoutAfterStop{2};

bool means_group_in_use(Error error) {
  return error == RD_KAFKA_RESP_ERR_UNKNOWN_MEMBER_ID || error == RD_KAFKA_RESP_ERR_ILLEGAL_GENERATION;
}

constexpr std::string_view kInUse = "other consumers have joined that group; ep needs one of its own";

}  // namespace

Offsets offsets_of(const Commits& commits) {
  Offsets offsets;
  for (const auto& [partition, commit] : commits) offsets[partition] = commit.offset;
  return offsets;
}

OffsetList list_of(const Commits& commits) {
  OffsetList list{offsets_of(commits)};
  for (auto& entry : std::span{list.get()->elems, commits.size()}) {
    const std::string& metadata = commits.at({entry.topic, entry.partition}).metadata;
    entry.metadata = strdup(metadata.c_str());  // The list frees it.
    entry.metadata_size = metadata.size();
  }
  return list;
}

std::string GroupOffsets::encode() const {
  StateWriter out;
  out.text(cluster);
  out.text(group);
  for (const auto& [partition, commit] : commits) {
    out.text(partition.topic);
    out.integer(partition.number);
    out.integer(commit.offset);
    out.text(commit.metadata);
  }
  return out.buffer().str();
}

GroupOffsets GroupOffsets::decode(std::string_view bytes) {
  StateReader in{bytes};
  GroupOffsets offsets{std::string{in.text()}, std::string{in.text()}};
  while (!in.at_end()) {
    const Partition partition{std::string{in.text()}, static_cast<std::int32_t>(in.integer())};
    offsets.commits[partition] = {static_cast<Offset>(in.integer()), std::string{in.text()}};
  }
  return offsets;
}

bool may_have_members(const Client& client, const std::string& group) {
  constexpr int kTimeoutMillis = 3000;
  const AdminOptionsHandle options{
      rd_kafka_AdminOptions_new(client.get(), RD_KAFKA_ADMIN_OP_DESCRIBECONSUMERGROUPS)};
  rd_kafka_AdminOptions_set_request_timeout(options.get(), kTimeoutMillis, nullptr, 0);
  const QueueHandle replies{rd_kafka_queue_new(client.get())};
  const char* name = group.c_str();
  rd_kafka_DescribeConsumerGroups(client.get(), &name, 1, options.get(), replies.get());
  const EventHandle reply{rd_kafka_queue_poll(replies.get(), -1)};
  if (!reply) return true;
  if (const Error error = rd_kafka_event_error(reply.get()); error != kNoError) return !is_refusal(error);
  std::size_t count = 0;
  const auto* answers = rd_kafka_DescribeConsumerGroups_result_groups(
      rd_kafka_event_DescribeConsumerGroups_result(reply.get()), &count);
  if (count == 0) return true;
  const Error error = rd_kafka_error_code(rd_kafka_ConsumerGroupDescription_error(answers[0]));
  if (error == kNoError) return rd_kafka_ConsumerGroupDescription_member_count(answers[0]) > 0;
  return error != RD_KAFKA_RESP_ERR_GROUP_ID_NOT_FOUND && !is_refusal(error);
}

Group::Group(Client& client, std::string name, Warn warn)
    : client_(client),
      name_(std::move(name)),
      warn_(std::move(warn)),
      replies_(rd_kafka_queue_new(client.get())),
      notices_(rd_kafka_queue_get_consumer(client.get())) {}

Commits Group::committed(std::span<const Partition> partitions) const {
  Offsets offsets;
  for (const Partition& partition : partitions) offsets[partition] = RD_KAFKA_OFFSET_INVALID;
  if (offsets.empty()) return {};
  OffsetList list{offsets};
  client_.insist(fmt::format("read the offsets of group {}", excerpt(name_)), [&](int timeout_ms) {
    list = OffsetList{offsets};
    return refusal_or(
        OffsetList::first_error(rd_kafka_committed(client_.get(), list.get(), timeout_ms), list.get()));
  });
  Commits commits;
  for (const auto& entry : std::span{list.get()->elems, offsets.size()}) {
    if (entry.offset >= 0)
      commits[{entry.topic, entry.partition}] = {entry.offset, std::string{metadata_of(entry)}};
  }
  return commits;
}

std::string Group::metadata(const Partition& partition) const {
  return committed({&partition, 1})[partition].metadata;
}

void Group::commit(const Commits& commits) {
  if (const std::optional<Error> outcome = receive(0); outcome && *outcome != reported_) {
    reported_ = *outcome;
    if (reported_ == kNoError) {
      warn_(fmt::format("can {} again", goal()));
    } else {
      warn_(fmt::format("cannot {}, still trying: {}", goal(),
                        means_group_in_use(reported_) ? std::string{kInUse} : client_.explain(reported_)));
    }
  }
  const bool is_due = commits != confirmed_ || std::chrono::steady_clock::now() > confirmed_at_ + kRenewal;
  if (is_due && !in_flight_ && !commits.empty()) send(commits);
}

void Group::commit_and_wait(const Commits& commits) {
  if (commits.empty()) return;
  const auto attempt = [&](int timeout_ms) {
    if (in_flight_ && !receive(timeout_ms)) return RD_KAFKA_RESP_ERR__TIMED_OUT;
    if (confirmed_ == commits) return kNoError;
    Error error = send(commits);
    if (error == kNoError) error = receive(timeout_ms).value_or(RD_KAFKA_RESP_ERR__TIMED_OUT);
    if (means_group_in_use(error)) throw Failure{fmt::format("cannot {}: {}", goal(), kInUse)};
    return error;
  };
  try {
    client_.insist(goal(), attempt, kTimeoutAfterStop);
  } catch (const Failure& failure) {
    if (!io::stop_requested()) throw;
    warn_(failure.what());
  }
}

Error Group::send(const Commits& commits) {
  const OffsetList list = list_of(commits);
  const Error error = rd_kafka_commit_queue(client_.get(), list.get(), replies_.get(), nullptr, nullptr);
  if (error == kNoError) in_flight_ = commits;
  return error;
}

std::optional<Error> Group::receive(int timeout_ms) {
  const EventHandle reply{rd_kafka_queue_poll(replies_.get(), timeout_ms)};
  if (!reply || !in_flight_) return std::nullopt;
  const Error error = OffsetList::first_error(rd_kafka_event_error(reply.get()),
                                              rd_kafka_event_topic_partition_list(reply.get()));
  if (error == kNoError) {
    confirmed_ = std::move(*in_flight_);
    confirmed_at_ = std::chrono::steady_clock::now();
  }
  in_flight_.reset();
  return refusal_or(error);
}

// A broker that will not name the group's coordinator says why on another queue, and the request times out.
Error Group::refusal_or(Error error) const {
  while (const EventHandle notice{rd_kafka_queue_poll(notices_.get(), 0)}) {
    const Error cause = rd_kafka_event_error(notice.get());
    if (error != kNoError && is_refusal(cause)) error = cause;
  }
  return error;
}

std::string Group::goal() const { return fmt::format("commit offsets to group {}", excerpt(name_)); }

}  // namespace ep::kafka
