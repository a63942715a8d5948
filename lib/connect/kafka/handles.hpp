// Ownership of librdkafka's objects. Each must die before the client that it came from.
#pragma once

#include <librdkafka/rdkafka.h>

#include <algorithm>
#include <memory>
#include <span>
#include <string_view>

#include "connect/kafka/partition.hpp"

namespace ep::kafka {

template <auto kDestroy>
struct Destroy {
  template <typename T>
  void operator()(T* object) const {
    kDestroy(object);
  }
};

using AdminOptionsHandle = std::unique_ptr<rd_kafka_AdminOptions_t, Destroy<rd_kafka_AdminOptions_destroy>>;
using ConfHandle = std::unique_ptr<rd_kafka_conf_t, Destroy<rd_kafka_conf_destroy>>;
using EventHandle = std::unique_ptr<rd_kafka_event_t, Destroy<rd_kafka_event_destroy>>;
using HeadersHandle = std::unique_ptr<rd_kafka_headers_t, Destroy<rd_kafka_headers_destroy>>;
using MessageHandle = std::unique_ptr<rd_kafka_message_t, Destroy<rd_kafka_message_destroy>>;
using MetadataHandle = std::unique_ptr<const rd_kafka_metadata_t, Destroy<rd_kafka_metadata_destroy>>;
using QueueHandle = std::unique_ptr<rd_kafka_queue_t, Destroy<rd_kafka_queue_destroy>>;
using ResourceHandle = std::unique_ptr<rd_kafka_ConfigResource_t, Destroy<rd_kafka_ConfigResource_destroy>>;
using TopicHandle = std::unique_ptr<rd_kafka_topic_t, Destroy<rd_kafka_topic_destroy>>;

using Error = rd_kafka_resp_err_t;
inline constexpr Error kNoError = RD_KAFKA_RESP_ERR_NO_ERROR;

inline std::string_view metadata_of(const rd_kafka_topic_partition_t& entry) {
  return {static_cast<const char*>(entry.metadata), entry.metadata == nullptr ? 0 : entry.metadata_size};
}

// Offsets in the form that librdkafka takes and fills in.
class OffsetList {
 public:
  explicit OffsetList(const Offsets& offsets)
      : list_(rd_kafka_topic_partition_list_new(static_cast<int>(offsets.size()))) {
    for (const auto& [partition, offset] : offsets) {
      rd_kafka_topic_partition_list_add(get(), partition.topic.c_str(), partition.number)->offset = offset;
    }
  }

  rd_kafka_topic_partition_list_t* get() const { return list_.get(); }

  Offsets offsets() const {
    Offsets found;
    for (const auto& entry : entries(*list_)) found[{entry.topic, entry.partition}] = entry.offset;
    return found;
  }

  // A broker that names none counts as 0.
  std::int64_t sum_leader_epochs() const {
    std::int64_t sum = 0;
    for (const auto& entry : entries(*list_))
      sum += std::max(rd_kafka_topic_partition_get_leader_epoch(&entry), 0);
    return sum;
  }

  // The error of the whole request, or else the first that one of its partitions has.
  static Error first_error(Error error, const rd_kafka_topic_partition_list_t* list) {
    if (error != kNoError || list == nullptr) return error;
    for (const auto& entry : entries(*list)) {
      if (entry.err != kNoError) return entry.err;
    }
    return error;
  }

 private:
  static std::span<const rd_kafka_topic_partition_t> entries(const rd_kafka_topic_partition_list_t& list) {
    return {list.elems, static_cast<std::size_t>(list.cnt)};
  }

  std::unique_ptr<rd_kafka_topic_partition_list_t, Destroy<rd_kafka_topic_partition_list_destroy>> list_;
};

}  // namespace ep::kafka
