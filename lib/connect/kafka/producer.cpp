#include "connect/kafka/producer.hpp"

#include <fmt/format.h>

#include <map>
#include <random>

#include "connect/io/clock.hpp"
#include "connect/kafka/selection.hpp"
#include "connect/kafka/transactions.hpp"
#include "core/base/error.hpp"
#include "core/base/size.hpp"

namespace ep::kafka {
namespace {

Config producer_config(const ClientOptions& options) {
  Config config{options, Config::Use::kWriting};
  if (config.find("acks") == "0") {
    throw UsageError{config.place_of("acks") +
                     ": acks=0 is not supported: no message would be known to have arrived"};
  }
  return config;
}

std::uint64_t random_number() {
  std::random_device device;
  return std::uniform_int_distribution<std::uint64_t>{}(device);
}

RecordError too_large(const OutgoingMessage& message) {
  return RecordError{fmt::format("a message of {} is too large: see -X message.max.bytes",
                                 format_size(message.wire_size()))};
}

// Messages go either straight to `sender_`, or through `outbox_` and `transactions_`.
class Producer final : public sink::Target {
 public:
  Producer(const ProducerOptions& options, const sql::Language& language, Warn warn)
      : messages_(options, language),
        stamp_(options.stamp.value_or(Stamp::kEventTime)),
        delivery_(options.delivery),
        relay_(options.relay),
        sending_{.config = producer_config(options.client), .topic = *options.topic, .warn = std::move(warn)},
        given_id_(sending_.config.remove("transactional.id")) {
    if (given_id_ && !delivery_) delivery_ = Delivery::kExactlyOnce;
    if (delivery_ == Delivery::kExactlyOnce && !obstacle().empty()) throw UsageError{obstacle()};
    sender_.emplace(sending_);
  }

  void expect(Pace pace) override { is_live_ = pace == Pace::kLive; }
  void use_log(ChangeLog& log) override { outbox_.emplace(log, run_); }
  void use_history(const History& history) override { history_ = history; }

  void recover(StateReader* saved) override {
    const bool is_exactly_once = choose_transactions();
    inspect_topic();
    if (relay_) return sender_.reset();
    std::optional<std::string> saved_id;
    if (saved != nullptr && !saved->at_end()) {
      saved_id = saved->text();
      outbox_->restore(*saved);
    }
    if (is_exactly_once) return begin_transactions(saved_id);
    if (saved_id) empty_outbox();
  }

  void write(const Event& event) override {
    if (event.time && transactions_) transactions_->note_timed_result();
    write(messages_.make(event));
  }
  void write_tombstone(const Event& record) override {
    if (const OutgoingMessage* message = messages_.make_tombstone(record)) write(*message);
  }
  void advance(EventTime time) override { raise_to(watermark_, time); }

  std::function<void()> prepare(std::uint64_t barrier, StateWriter& out) override {
    if (transactions_) {
      out.text(transactions_->id());
      outbox_->save(barrier, out);
      watermarks_[barrier] = watermark_;
    } else {
      sender_->drain();
    }
    return nullptr;
  }

  bool delivers_at_commit() const override { return transactions_.has_value(); }
  bool awaits_commit() const override { return transactions_ && outbox_->has_undelivered(); }
  bool commit(std::uint64_t barrier, std::string_view offsets) override {
    if (!transactions_) return false;
    const auto later = watermarks_.upper_bound(barrier);
    const EventTime watermark = later == watermarks_.begin() ? kBeginningOfTime : std::prev(later)->second;
    watermarks_.erase(watermarks_.begin(), later);
    const bool has_offsets = transactions_->deliver(outbox_->end_of(barrier), offsets, watermark);
    transactions_->serve();
    return has_offsets;
  }

  void flush() override {
    if (sender_) sender_->serve();
  }
  std::optional<ProcessingTime> deadline() const override {
    return sender_ ? sender_->deadline() : std::nullopt;
  }
  void close() override {
    if (sender_) sender_->drain();
    if (transactions_ && watermark_ == kEndOfTime && !outbox_->has_undelivered())
      transactions_->release_readers();
  }

 private:
  // Why the user's settings allow no transactions, or nothing.
  std::string obstacle() const {
    const std::string name = setting_against_idempotence(sending_.config);
    if (name.empty()) return {};
    return fmt::format("{}: {}={} rules out transactions, which exactly once needs",
                       sending_.config.place_of(name), name, sending_.config.find(name));
  }

  bool choose_transactions() const {
    if (delivery_ == Delivery::kAtLeastOnce) return false;
    if (delivery_ && !outbox_) {
      throw Failure{"exactly once needs checkpoints, and the stream has none: export EP_CHECKPOINT=DIR"};
    }
    if (!outbox_ || obstacle().empty()) return outbox_.has_value();
    sending_.warn(fmt::format("warning: {}; going on with --delivery at-least-once", obstacle()));
    return false;
  }

  // Asking the leaders finds a wrong advertised address now, rather than when the first message expires.
  void inspect_topic() {
    constexpr std::chrono::seconds kCreationTime{3};
    const Topic& topic = sender_->topic();
    Partitions partitions;
    const std::int32_t count = topic.count_partitions(kCreationTime);
    for (std::int32_t number = 0; number < count; ++number) partitions.push_back({topic.name(), number});
    offsets(sender_->client(), partitions, kLatest);

    const std::optional<Settings> known = topic.settings();
    if (stamp_ == Stamp::kEventTime) sending_.stamper.emplace(known, sending_.warn);
    Settings settings = known.value_or(Settings{});
    is_compacted_ = settings["cleanup.policy"].find("compact") != std::string::npos;
    max_bytes_ = sending_.config.number("message.max.bytes", kDefaultMaxMessageBytes);
    const std::int64_t topic_limit = parse_integer(settings["max.message.bytes"]).value_or(max_bytes_);
    if (topic_limit >= max_bytes_) return;
    // The topic's limit is on a whole batch, after compression.
    const std::string_view codec = sending_.config.find("compression.codec").empty()
                                       ? sending_.config.find("compression.type")
                                       : sending_.config.find("compression.codec");
    if (codec.empty() || codec == "none") topic_max_bytes_ = topic_limit;
    sending_.defaults.emplace_back("batch.size", std::to_string(topic_limit));
    sender_.emplace(sending_);
  }

  void begin_transactions(const std::optional<std::string>& saved_id) {
    sender_.reset();
    // The library refuses a time-out that outlasts the transaction, and we try again after one anyway.
    Config& config = sending_.config;
    const std::int64_t limit = transaction_millis(config);
    for (const char* name : {"message.timeout.ms", "delivery.timeout.ms", "socket.timeout.ms"}) {
      if (config.number(name, 0) > limit) config.remove(name);
    }
    const std::string id = given_id_.value_or(saved_id.value_or(history_.sink_name));
    transactions_.emplace(sending_, *outbox_, id, run_);
    if (is_live_ && stamp_ == Stamp::kEventTime) transactions_->report_progress(history_.topics);
    transactions_->begin(id == saved_id, outbox_->end_of(history_.delivered));
  }

  // For a run without transactions that follows one with them.
  void empty_outbox() {
    outbox_->set_delivered(outbox_->end_of(history_.delivered));
    const auto send = [&](const OutgoingMessage& message) {
      if (!sender_->send(message)) throw Failure{too_large(message).what()};
    };
    outbox_->read(outbox_->end_of(UINT64_MAX), send, [](Mark) {});
    sender_->drain();
    outbox_->drop_restored();
  }

  // What the brokers would refuse must not get into a checkpoint, since no later run could get past it.
  void write(const OutgoingMessage& message) {
    if (is_compacted_ && !message.key) {
      throw Failure{
          fmt::format("topic {} is compacted, so every message needs a key: see --key", sending_.topic)};
    }
    if (!transactions_ && !relay_) {
      if (!sender_->send(message)) throw too_large(message);
      return;
    }
    const std::size_t size = message.wire_size();
    if (std::cmp_greater(size, max_bytes_)) throw too_large(message);
    if (std::cmp_greater(size, topic_max_bytes_)) {
      throw Failure{fmt::format("a message of {} is too large for max.message.bytes of topic {}",
                                format_size(size), sending_.topic)};
    }
    relay_ ? relay(message) : outbox_->add(message);
  }

  void relay(const OutgoingMessage& message) const {
    HeadersHandle added;
    const std::int64_t millis =
        sending_.stamper && message.time ? sending_.stamper->stamp(*message.time, io::now(), added) : 0;
    std::vector<formats::Header> headers = message.headers;
    const char* name = nullptr;
    const void* value = nullptr;
    std::size_t size = 0;
    if (added && rd_kafka_header_get_all(added.get(), 0, &name, &value, &size) == kNoError)
      headers.push_back({name, std::string_view{static_cast<const char*>(value), size}});
    relay_({.payload = message.value,
            .key = message.key,
            .headers = headers,
            .timestamp = formats::kafka_timestamp(millis > 0 ? millis : -1)});
  }

  MessageMaker messages_;
  Stamp stamp_;
  std::optional<Delivery> delivery_;
  Relay relay_;
  Sender::Options sending_;
  std::optional<std::string> given_id_;
  History history_;
  std::uint64_t run_ = random_number();

  bool is_live_ = false;
  EventTime watermark_ = kBeginningOfTime;
  std::map<std::uint64_t, EventTime> watermarks_;  // At the barriers that are not committed yet.

  bool is_compacted_ = false;
  std::int64_t max_bytes_ = 0;
  std::int64_t topic_max_bytes_ = INT64_MAX;

  std::optional<Sender> sender_;
  std::optional<Outbox> outbox_;
  std::optional<Transactions> transactions_;
};

}  // namespace

std::unique_ptr<sink::Target> make_producer(const ProducerOptions& options, const sql::Language& language,
                                            Warn warn) {
  if (!options.topic) throw UsageError{"Kafka needs --topic TOPIC"};
  check_topic_name(*options.topic);
  return std::make_unique<Producer>(options, language, std::move(warn));
}

}  // namespace ep::kafka
