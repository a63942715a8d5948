// One librdkafka client. Its requests fail with little more than "timed out", while the cause goes to a log
// on another thread; this class puts the two together again.
#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "connect/kafka/causes.hpp"
#include "connect/kafka/config.hpp"
#include "connect/kafka/handles.hpp"
#include "core/base/text.hpp"
#include "core/base/time.hpp"

namespace ep::kafka {

class Client {
 public:
  struct Role {
    rd_kafka_type_t type = RD_KAFKA_CONSUMER;
    Properties defaults;                                         // The user's settings override these,
    Properties fixed;                                            // and these override the user's.
    std::function<void(const rd_kafka_message_t&)> on_delivery;  // Called from serve(). Must not throw.
  };

  // Does not connect yet. Throws UsageError for a bad setting.
  Client(Config config, Role role, Warn warn);

  rd_kafka_t* get() const { return handle_.get(); }
  std::string brokers() const { return excerpt(config_.find("bootstrap.servers"), 200); }
  // Empty until a broker has answered.
  std::string cluster_id() const;
  TopicHandle open_topic(const std::string& name) const;

  // Runs callbacks, waiting up to `wait` for one, and passes on what librdkafka has logged. Throws Failure if
  // the client has broken down for good. For the main thread.
  void serve(std::chrono::milliseconds wait = {});

  // Repeats `request`, which takes a timeout in milliseconds, until it succeeds. Throws a
  // Failure that reads "cannot `goal`: cause" after some seconds, or at once if waiting cannot help. An
  // interrupt cuts the wait down to `after_stop`.
  void insist(std::string_view goal, const std::function<Error(int)>& request,
              std::chrono::milliseconds after_stop = {});

  // `error` in words, with the permission that is missing or the trouble of a connection that lies behind it.
  std::string explain(Error error) const;
  // Trouble from before that time is over, and explains nothing any more.
  void forget_trouble(ProcessingTime before);
  std::string redact(std::string_view text) const { return config_.redact(text); }
  // Grows whenever a connection fails.
  std::uint64_t connection_failures() const { return connection_failures_; }
  // Grows whenever the client connects or asks for metadata, as it does after any fetch that fails.
  std::uint64_t refreshes() const { return refreshes_; }

 private:
  static Error on_new(rd_kafka_t* client, const rd_kafka_conf_t* conf, void* self, char* problem,
                      std::size_t size);
  static void on_log(const rd_kafka_t* client, int level, const char* facility, const char* text);
  static void on_error(rd_kafka_t* client, int error, const char* reason, void* self);
  static void on_token_due(rd_kafka_t* client, const char* settings, void* self);
  static void on_delivery(rd_kafka_t* client, const rd_kafka_message_t* message, void* self);
  static void destroy(rd_kafka_t* client);

  ConfHandle configure() const;
  void note_token_failure(std::string_view cause);
  void note_trouble(std::string_view cause, bool is_rejection);
  bool is_rejected() const;

  Config config_;
  Role role_;
  Warn warn_;
  bool has_answer_ = false;  // To insist().

  mutable std::mutex mutex_;  // Guards the next four.
  std::string trouble_;
  bool is_rejection_ = false;  // Of our credentials or of the broker's certificate.
  ProcessingTime trouble_at_;
  std::vector<std::string> log_;
  std::atomic<std::uint64_t> connection_failures_ = 0;
  std::atomic<std::uint64_t> refreshes_ = 0;

  std::unique_ptr<rd_kafka_t, Destroy<destroy>> handle_;  // Last, since its threads use the rest.
};

// A request that an interrupt has cut short is no failure.
void unless_stopped(const std::function<void()>& request);

}  // namespace ep::kafka
