#include "connect/kafka/receipt_requests.hpp"

#include <span>

#include "connect/io/clock.hpp"

namespace ep::kafka {
namespace {

constexpr int kReceiptMillis = 2000;

using QuestionHandle =
    std::unique_ptr<rd_kafka_ListConsumerGroupOffsets_t, Destroy<rd_kafka_ListConsumerGroupOffsets_destroy>>;

// Requests of one kind that are in flight together.
class Requests {
 public:
  Requests(const Client& client, rd_kafka_admin_op_t kind)
      : options_(rd_kafka_AdminOptions_new(client.get(), kind)), replies_(rd_kafka_queue_new(client.get())) {
    rd_kafka_AdminOptions_set_request_timeout(options(), kReceiptMillis, nullptr, 0);
  }

  rd_kafka_AdminOptions_t* options() const { return options_.get(); }
  rd_kafka_queue_t* replies() const { return replies_.get(); }

  // Null for a request that has failed.
  EventHandle next_reply(const std::stop_token& stop) const {
    constexpr int kLookEveryMillis = 50;
    while (!stop.stop_requested() && io::now() < deadline_) {
      EventHandle reply{rd_kafka_queue_poll(replies(), kLookEveryMillis)};
      if (reply) return rd_kafka_event_error(reply.get()) == kNoError ? std::move(reply) : nullptr;
    }
    return nullptr;
  }

 private:
  AdminOptionsHandle options_;
  QueueHandle replies_;
  // The library's own time-out comes first, with the answers of the brokers that are up.
  ProcessingTime deadline_ = io::now() + std::chrono::milliseconds{kReceiptMillis + 500};
};

SinkGroup group_of(const rd_kafka_topic_partition_list_t& offsets) {
  for (const auto& entry : std::span{offsets.elems, static_cast<std::size_t>(offsets.cnt)}) {
    if (const std::optional<Receipt> receipt = Receipt::parse(metadata_of(entry)))
      return {entry.topic, receipt->progress};
  }
  return {};
}

}  // namespace

std::set<std::string> list_sink_groups(const Client& client, const std::stop_token& stop) {
  const Requests request{client, RD_KAFKA_ADMIN_OP_LISTCONSUMERGROUPS};
  rd_kafka_ListConsumerGroups(client.get(), request.options(), request.replies());
  const EventHandle reply = request.next_reply(stop);
  if (!reply) return {};
  std::size_t count = 0;
  const auto* groups =
      rd_kafka_ListConsumerGroups_result_valid(rd_kafka_event_ListConsumerGroups_result(reply.get()), &count);
  std::set<std::string> names;
  for (const rd_kafka_ConsumerGroupListing_t* group : std::span{groups, count}) {
    const std::string_view name = rd_kafka_ConsumerGroupListing_group_id(group);
    if (name.starts_with("ep-sink-")) names.emplace(name);
  }
  return names;
}

std::map<std::string, SinkGroup> fetch_sink_groups(const Client& client, const std::set<std::string>& names,
                                                   const std::stop_token& stop) {
  const Requests requests{client, RD_KAFKA_ADMIN_OP_LISTCONSUMERGROUPOFFSETS};
  for (const std::string& name : names) {
    const QuestionHandle question{rd_kafka_ListConsumerGroupOffsets_new(name.c_str(), nullptr)};
    rd_kafka_ListConsumerGroupOffsets_t* questions = question.get();
    rd_kafka_ListConsumerGroupOffsets(client.get(), &questions, 1, requests.options(), requests.replies());
  }
  std::map<std::string, SinkGroup> groups;
  for (std::size_t left = names.size(); left > 0; --left) {
    const EventHandle reply = requests.next_reply(stop);
    if (!reply) continue;
    std::size_t count = 0;
    const auto* answers = rd_kafka_ListConsumerGroupOffsets_result_groups(
        rd_kafka_event_ListConsumerGroupOffsets_result(reply.get()), &count);
    for (const rd_kafka_group_result_t* answer : std::span{answers, count}) {
      const rd_kafka_topic_partition_list_t* const offsets = rd_kafka_group_result_partitions(answer);
      if (rd_kafka_group_result_error(answer) == nullptr && offsets != nullptr)
        groups[rd_kafka_group_result_name(answer)] = group_of(*offsets);
    }
  }
  return groups;
}

}  // namespace ep::kafka
