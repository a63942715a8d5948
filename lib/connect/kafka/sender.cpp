#include "connect/kafka/sender.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "connect/io/clock.hpp"
#include "connect/io/signals.hpp"
#include "core/base/error.hpp"
#include "core/base/size.hpp"

namespace ep::kafka {
namespace {

constexpr std::chrono::milliseconds kServeEvery{100};
constexpr std::uint64_t kMessagesPerServe = 1024;
constexpr std::chrono::seconds kSlowAnswer{2};

// To librdkafka a null pointer means NULL, and an empty view may have one.
char* pointer_to(std::optional<std::string_view> bytes) {
  if (!bytes) return nullptr;
  return const_cast<char*>(bytes->empty() ? "" : bytes->data());
}

HeadersHandle to_library_headers(const std::vector<formats::Header>& headers) {
  HeadersHandle list{headers.empty() ? nullptr : rd_kafka_headers_new(headers.size() + 1)};
  for (const auto& [name, value] : headers) {
    rd_kafka_header_add(list.get(), pointer_to(name), std::ssize(name), pointer_to(value),
                        std::ssize(value.value_or("")));
  }
  return list;
}

}  // namespace

std::string setting_against_idempotence(const Config& config) {
  constexpr std::int64_t kMaxIdempotentRequests = 5;
  if (config.find("enable.idempotence") == "false") return "enable.idempotence";
  if (config.number("acks", -1) != -1) return "acks";
  if (config.number("retries", 1) == 0) return "retries";
  return config.number("max.in.flight", 1) > kMaxIdempotentRequests ? "max.in.flight" : "";
}

Sender::Sender(const Options& options, const std::optional<std::string>& transactional_id)
    : options_(options),
      client_(options.config, role(transactional_id), options.warn),
      topic_(client_, options.topic) {}

Client::Role Sender::role(const std::optional<std::string>& transactional_id) {
  const Config& config = options_.config;
  const std::int64_t queue_bytes =
      std::max<std::int64_t>(32 * kMiB, 2 * config.number("message.max.bytes", 0));
  Client::Role role{
      .type = RD_KAFKA_PRODUCER,
      .defaults = {{"enable.idempotence", setting_against_idempotence(config).empty() ? "true" : "false"},
                   {"partitioner", "murmur2_random"},  // As the Java client does.
                   {"queue.buffering.max.kbytes", std::to_string(queue_bytes / 1024)}},
      .fixed = {{"delivery.report.only.error", "false"}},
      .on_delivery = [this](const rd_kafka_message_t& message) {
        if (message.err == kNoError) {
          ++acknowledged_;
        } else if (failure_ == kNoError) {
          failure_ = message.err;
        }
      }};
  role.defaults.insert(role.defaults.end(), options_.defaults.begin(), options_.defaults.end());
  if (transactional_id) role.fixed.emplace_back("transactional.id", *transactional_id);
  return role;
}

bool Sender::send(const OutgoingMessage& message) {
  Error error = kNoError;
  while ((error = produce(message)) == RD_KAFKA_RESP_ERR__QUEUE_FULL) wait();
  if (error == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE) return false;
  if (error != kNoError) {
    serve();
    throw Failure{fmt::format("cannot write to topic {}: {}", topic_.name(), client_.explain(error))};
  }
  if (sent_++ == acknowledged_) heard_at_ = io::now();
  if (sent_ % kMessagesPerServe == 0) serve();
  return true;
}

Error Sender::produce(const OutgoingMessage& message) {
  HeadersHandle headers = to_library_headers(message.headers);
  const std::int64_t timestamp =
      options_.stamper && message.time ? options_.stamper->stamp(*message.time, io::now(), headers) : 0;
  rd_kafka_headers_t* const handed_over = headers.release();
  const Error error =
      rd_kafka_producev(client_.get(), RD_KAFKA_V_RKT(topic_.get()), RD_KAFKA_V_MSGFLAGS(RD_KAFKA_MSG_F_COPY),
                        RD_KAFKA_V_VALUE(pointer_to(message.value), message.value.value_or("").size()),
                        RD_KAFKA_V_KEY(pointer_to(message.key), message.key.value_or("").size()),
                        RD_KAFKA_V_TIMESTAMP(timestamp), RD_KAFKA_V_HEADERS(handed_over), RD_KAFKA_V_END);
  if (error != kNoError) headers.reset(handed_over);
  return error;
}

void Sender::serve(std::chrono::milliseconds wait) {
  const std::uint64_t before = acknowledged_;
  client_.serve(wait);
  served_at_ = io::now();
  if (failure_ == RD_KAFKA_RESP_ERR__MSG_TIMED_OUT) {
    give_up("timed out (-X message.timeout.ms): " + client_.explain(failure_));
  }
  if (failure_ != kNoError) give_up(client_.explain(failure_));
  if (acknowledged_ == before && acknowledged_ < sent_) return watch_for_outage();
  heard_at_ = served_at_;
  if (sent_ > 0) options_.outage.update(kNoError, client_, served_at_);
}

// The library holds the messages for a topic that has been deleted just as it does in an outage.
void Sender::watch_for_outage() {
  constexpr int kTimeoutMillis = 200;
  const std::chrono::milliseconds linger{
      options_.config.number("linger.ms", options_.config.number("queue.buffering.max.ms", 0))};
  if (served_at_ - heard_at_ <= kSlowAnswer + linger || options_.outage.is_announced()) return;
  std::int32_t partitions = 0;
  const Error error = topic_.try_count_partitions(kTimeoutMillis, partitions);
  options_.outage.update(error == kNoError ? RD_KAFKA_RESP_ERR__TIMED_OUT : error, client_, served_at_);
}

void Sender::wait() {
  serve(kServeEvery);
  if (io::stop_requested() && served_at_ - heard_at_ > kDeliveryPatienceAfterStop) {
    give_up("interrupted: " + client_.explain(RD_KAFKA_RESP_ERR__TIMED_OUT));
  }
}

void Sender::drain() {
  while (acknowledged_ < sent_) wait();
}

std::optional<ProcessingTime> Sender::deadline() const {
  return sent_ == acknowledged_ ? std::nullopt : std::optional{served_at_ + kServeEvery};
}

void Sender::give_up(std::string_view cause) const {
  throw Failure{fmt::format("topic {}: {} not acknowledged: {}", topic_.name(),
                            count_of(sent_ - acknowledged_, "message"), cause)};
}

}  // namespace ep::kafka
