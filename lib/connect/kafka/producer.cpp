// A message that fails says so only in its delivery report, and the queue is then as empty as after a
// success. So every report is counted, and the first failure ends the run.
#include "connect/kafka/producer.hpp"

#include <fmt/format.h>

#include "connect/io/clock.hpp"
#include "connect/io/signals.hpp"
#include "connect/kafka/outage.hpp"
#include "connect/kafka/selection.hpp"
#include "connect/kafka/stamper.hpp"
#include "connect/kafka/topic.hpp"
#include "core/base/error.hpp"
#include "core/base/size.hpp"
#include "sql/compiler/expression.hpp"
#include "sql/value/text.hpp"

namespace ep::kafka {
namespace {

using namespace std::chrono_literals;

constexpr auto kServeEvery = 100ms;
constexpr std::uint64_t kMessagesPerServe = 1024;
constexpr auto kCreationTime = 3s;
constexpr auto kSlowAnswer = 2s;
constexpr auto kDeliveryPatienceAfterStop = 5s;

// The key and the headers of an event's message.
class Labels {
 public:
  Labels(const ProducerOptions& options, const sql::Language& language) {
    const sql::Compiler compiler{language, projection_};
    if (options.key) key_.emplace(compiler.expression("--key", *options.key)).refuse_constant();
    for (const auto& [name, text] : options.headers) {
      headers_.emplace_back(name, compiler.expression("--header", text));
    }
  }

  // Evaluates everything. The key dies at the next call, and is nothing if it is NULL.
  std::optional<std::string_view> evaluate(Event event, HeadersHandle& headers) {
    if (!key_ && headers_.empty()) return std::nullopt;
    projection_.scan(event.object, fields_);
    event.fields = &fields_;
    if (!headers_.empty()) headers.reset(rd_kafka_headers_new(headers_.size()));
    for (const auto& [name, expression] : headers_) {
      const std::optional<std::string_view> value = text_of(expression, event);
      rd_kafka_header_add(headers.get(), name.c_str(), -1, value ? value->data() : nullptr,
                          value ? static_cast<ssize_t>(value->size()) : 0);
    }
    return key_ ? text_of(*key_, event) : std::nullopt;
  }

 private:
  std::optional<std::string_view> text_of(const sql::Expression& expression, const Event& event) {
    const Value value = expression.evaluate_verbatim(event);
    if (value.is_null()) return std::nullopt;
    text_.clear();
    if (value.type() == Type::kBytes) {
      text_.append(value.text());
    } else {
      append_plain_text(text_, value, expression.arena());
    }
    return text_.empty() ? "" : text_.view();  // To librdkafka, a null pointer is NULL.
  }

  json::Projection projection_;
  json::Fields fields_;
  std::optional<sql::Expression> key_;
  std::vector<std::pair<std::string, sql::Expression>> headers_;
  Buffer text_;
};

Config producer_config(const ClientOptions& options) {
  Config config{options};
  if (!config.find("transactional.id").empty()) {
    throw UsageError{config.place_of("transactional.id") + ": transactional.id is not supported"};
  }
  if (config.find("acks") == "0") {
    throw UsageError{config.place_of("acks") +
                     ": acks=0 is not supported: no message would be known to have arrived"};
  }
  return config;
}

// Our defaults give way to settings of the user's that they would conflict with.
Properties producer_defaults(const Config& config) {
  constexpr std::int64_t kMaxIdempotentRequests = 5;
  constexpr std::int64_t kQueueBytes = 32 * kMiB;
  const bool can_be_idempotent = config.number("acks", -1) == -1 && config.number("retries", 1) > 0 &&
                                 config.number("max.in.flight", 1) <= kMaxIdempotentRequests;
  const std::int64_t queue_bytes = std::max(kQueueBytes, 2 * config.number("message.max.bytes", 0));
  return {{"enable.idempotence", can_be_idempotent ? "true" : "false"},
          {"partitioner", "murmur2_random"},  // As the Java client does.
          {"queue.buffering.max.kbytes", std::to_string(queue_bytes / 1024)}};
}

class Producer final : public sink::Target {
 public:
  Producer(const ProducerOptions& options, const sql::Language& language, Warn warn)
      : labels_(options, language),
        stamp_(options.stamp.value_or(Stamp::kEventTime)),
        warn_(std::move(warn)),
        outage_("topic " + *options.topic, warn_),
        config_(producer_config(options.client)),
        client_(config_, role(), warn_),
        topic_(client_, *options.topic) {}

  // Asking the leaders finds a wrong advertised address now, rather than when the first message expires.
  void recover(StateReader* /*saved*/) override {
    Partitions partitions;
    const std::int32_t count = topic_.count_partitions(kCreationTime);
    for (std::int32_t number = 0; number < count; ++number) partitions.push_back({topic_.name(), number});
    offsets(client_, partitions, kLatest);
    if (stamp_ == Stamp::kEventTime) stamper_.emplace(topic_);
  }

  void write(const Event& event) override {
    HeadersHandle headers;
    const std::optional<std::string_view> key = labels_.evaluate(event, headers);
    const std::int64_t timestamp =
        stamper_ && event.time ? stamper_->stamp(*event.time, io::now(), headers) : 0;
    Error error = kNoError;
    while ((error = produce(event, key, timestamp, headers)) == RD_KAFKA_RESP_ERR__QUEUE_FULL) wait();
    if (error == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE) {
      throw RecordError{fmt::format("a message of {} is too large: see -X message.max.bytes",
                                    format_size(event.object.size()))};
    }
    if (error != kNoError) {
      serve();
      throw Failure{fmt::format("cannot write to topic {}: {}", topic_.name(), client_.explain(error))};
    }
    if (sent_++ == acknowledged_) heard_at_ = io::now();
    if (sent_ % kMessagesPerServe == 0) serve();
  }

  void flush() override { serve(); }

  std::optional<ProcessingTime> deadline() const override {
    return sent_ == acknowledged_ ? std::nullopt : std::optional{served_at_ + kServeEvery};
  }

  std::function<void()> prepare(std::uint64_t /*barrier*/, StateWriter& /*out*/) override {
    drain();
    return nullptr;
  }
  void close() override { drain(); }

 private:
  Client::Role role() {
    return {.type = RD_KAFKA_PRODUCER,
            .defaults = producer_defaults(config_),
            .fixed = {{"delivery.report.only.error", "false"}},
            .on_delivery = [this](const rd_kafka_message_t& message) {
              if (message.err == kNoError) {
                ++acknowledged_;
              } else if (failure_ == kNoError) {
                failure_ = message.err;
              }
            }};
  }

  // A `timestamp` of 0 means now.
  Error produce(const Event& event, std::optional<std::string_view> key, std::int64_t timestamp,
                HeadersHandle& headers) {
    const char* const key_bytes = key ? key->data() : nullptr;
    const std::size_t key_size = key ? key->size() : 0;
    rd_kafka_headers_t* const handed_over = headers.release();
    const Error error = rd_kafka_producev(
        client_.get(), RD_KAFKA_V_RKT(topic_.get()), RD_KAFKA_V_MSGFLAGS(RD_KAFKA_MSG_F_COPY),
        RD_KAFKA_V_VALUE(const_cast<char*>(event.object.data()), event.object.size()),
        RD_KAFKA_V_KEY(key_bytes, key_size), RD_KAFKA_V_TIMESTAMP(timestamp), RD_KAFKA_V_HEADERS(handed_over),
        RD_KAFKA_V_END);
    if (error != kNoError) headers.reset(handed_over);
    return error;
  }

  void serve(std::chrono::milliseconds wait = {}) {
    const std::uint64_t before = acknowledged_;
    client_.serve(wait);
    served_at_ = io::now();
    if (failure_ == RD_KAFKA_RESP_ERR__MSG_TIMED_OUT) {
      give_up("timed out (-X message.timeout.ms): " + client_.explain(failure_));
    }
    if (failure_ != kNoError) give_up(client_.explain(failure_));
    if (acknowledged_ != before || acknowledged_ == sent_) heard_at_ = served_at_;
    outage_.update(served_at_ - heard_at_ > kSlowAnswer ? RD_KAFKA_RESP_ERR__TIMED_OUT : kNoError, client_,
                   served_at_);
  }

  void wait() {
    serve(kServeEvery);
    if (io::stop_requested() && served_at_ - heard_at_ > kDeliveryPatienceAfterStop) {
      give_up("interrupted: " + client_.explain(RD_KAFKA_RESP_ERR__TIMED_OUT));
    }
  }

  void drain() {
    while (acknowledged_ < sent_) wait();
  }

  [[noreturn]] void give_up(std::string_view cause) const {
    throw Failure{fmt::format("topic {}: {} not acknowledged: {}", topic_.name(),
                              count_of(sent_ - acknowledged_, "message"), cause)};
  }

  Labels labels_;
  Stamp stamp_;
  Warn warn_;
  OutageNotice outage_;
  std::uint64_t sent_ = 0;
  std::uint64_t acknowledged_ = 0;
  Error failure_ = kNoError;
  ProcessingTime served_at_;
  ProcessingTime heard_at_;  // When a report last came, or none was due.
  std::optional<Stamper> stamper_;
  Config config_;
  Client client_;
  Topic topic_;
};

}  // namespace

std::unique_ptr<sink::Target> make_producer(const ProducerOptions& options, const sql::Language& language,
                                            Warn warn) {
  if (!options.topic) throw UsageError{"Kafka needs --topic TOPIC"};
  check_topic_name(*options.topic);
  return std::make_unique<Producer>(options, language, std::move(warn));
}

}  // namespace ep::kafka
