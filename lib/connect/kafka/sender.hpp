// One librdkafka producer for one topic. A message that fails says so only in its delivery report, and the
// queue is then as empty as after a success. So every report is counted, and the first failure is thrown.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "connect/kafka/outage.hpp"
#include "connect/kafka/outgoing.hpp"
#include "connect/kafka/stamper.hpp"
#include "connect/kafka/topic.hpp"

namespace ep::kafka {

// How long to go on waiting for silent brokers after an interrupt.
inline constexpr std::chrono::seconds kDeliveryPatienceAfterStop{5};

// The user's setting that rules out an idempotent producer, and so transactions. Empty if there is none.
std::string setting_against_idempotence(const Config& config);

class Sender {
 public:
  struct Options {
    Config config;
    std::string topic;
    Warn warn;
    Properties defaults;             // Beside those of every sender.
    std::optional<Stamper> stamper;  // Without one, messages are stamped now.
    // An outage may outlast a sender.
    mutable OutageNotice outage{"topic " + topic, warn};
  };

  // Does not connect yet. `options` outlives it. Throws UsageError.
  explicit Sender(const Options& options, const std::optional<std::string>& transactional_id = {});

  Client& client() { return client_; }
  const Topic& topic() const { return topic_; }

  // These throw Failure.
  // Waits while the queue is full. Returns false if the message is larger than `message.max.bytes`.
  bool send(const OutgoingMessage& message);
  // Takes the delivery reports that have come. Call it again by deadline().
  void serve(std::chrono::milliseconds wait = {});
  // Returns once the brokers have acknowledged every message.
  void drain();

  std::optional<ProcessingTime> deadline() const;

 private:
  Client::Role role(const std::optional<std::string>& transactional_id);
  Error produce(const OutgoingMessage& message);
  void watch_for_outage();
  void wait();
  [[noreturn]] void give_up(std::string_view cause) const;

  const Options& options_;
  std::uint64_t sent_ = 0;
  std::uint64_t acknowledged_ = 0;
  Error failure_ = kNoError;
  ProcessingTime served_at_;
  ProcessingTime heard_at_;  // When a report last came, or none was due.
  Client client_;
  Topic topic_;
};

}  // namespace ep::kafka
