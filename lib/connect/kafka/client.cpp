#include "connect/kafka/client.hpp"

#include <fmt/format.h>
#include <syslog.h>

#include <algorithm>
#include <array>
#include <utility>

#include "connect/http/token.hpp"
#include "connect/io/clock.hpp"
#include "connect/io/signals.hpp"
#include "core/base/error.hpp"
#include "core/base/list.hpp"
#include "core/base/text.hpp"

namespace ep::kafka {
namespace {

using namespace std::chrono_literals;
using std::chrono::milliseconds;
using Clock = std::chrono::steady_clock;
using ErrorText = std::array<char, 512>;

constexpr milliseconds kInsistTime = 8s;
constexpr std::size_t kMaxLogLines = 10'000;

// `extensions` is like "logicalCluster=lkc-1,identityPoolId=pool-2". Throws Failure.
void set_token(rd_kafka_t* client, const http::TokenCommand::Token& token, std::string_view extensions) {
  std::vector<std::string> words;
  for (const std::string_view extension : split_list(extensions)) {
    const std::size_t sign = extension.find('=');
    if (sign == std::string_view::npos) continue;
    words.emplace_back(extension.substr(0, sign));
    words.emplace_back(extension.substr(sign + 1));
  }
  std::vector<const char*> pointers(words.size());
  std::ranges::transform(words, pointers.begin(), &std::string::c_str);
  const auto expiry = std::chrono::floor<milliseconds>(token.expires_at.time_since_epoch());
  ErrorText problem{};
  if (rd_kafka_oauthbearer_set_token(client, token.value.c_str(), expiry.count(), "ep", pointers.data(),
                                     pointers.size(), problem.data(), problem.size()) != kNoError) {
    throw Failure{problem.data()};
  }
}

}  // namespace

Client::Client(Config config, Role role, Warn warn)
    : config_(std::move(config)), role_(std::move(role)), warn_(std::move(warn)) {
  ConfHandle conf = configure();
  rd_kafka_conf_set_opaque(conf.get(), this);
  rd_kafka_conf_set_log_cb(conf.get(), on_log);
  rd_kafka_conf_set_error_cb(conf.get(), on_error);
  rd_kafka_conf_interceptor_add_on_new(conf.get(), "ep", on_new, this);
  if (role_.on_delivery) rd_kafka_conf_set_dr_msg_cb(conf.get(), on_delivery);
  if (config_.token_command() != nullptr) {
    // The first token is got here, so that a slow command does not count against the time to connect.
    config_.token_command()->get();
    rd_kafka_conf_set_oauthbearer_token_refresh_cb(conf.get(), on_token_due);
    rd_kafka_conf_enable_sasl_queue(conf.get(), 1);
  }
  ErrorText problem{};
  rd_kafka_conf_t* const handed_over = conf.release();
  handle_.reset(rd_kafka_new(role_.type, handed_over, problem.data(), problem.size()));
  if (!handle_) {
    conf.reset(handed_over);
    throw UsageError{config_.place_for(problem.data()) + ": " + redact(problem.data())};
  }
  // Tokens must be renewed also while the main thread waits for a pipe.
  if (config_.token_command() != nullptr)
    rd_kafka_error_destroy(rd_kafka_sasl_background_callbacks_enable(get()));
}

ConfHandle Client::configure() const {
  ConfHandle conf{rd_kafka_conf_new()};
  ErrorText problem{};
  const auto set = [&](const Property& property) {
    return rd_kafka_conf_set(conf.get(), property.first.c_str(), property.second.c_str(), problem.data(),
                             problem.size()) == RD_KAFKA_CONF_OK;
  };
  const std::int64_t longest_backoff =
      std::max<std::int64_t>(config_.number("reconnect.backoff.ms", 0), 1000);
  const Properties shared{{"client.id", "ep"},
                          {"enable.metrics.push", "false"},
                          {"reconnect.backoff.max.ms", std::to_string(longest_backoff)},
                          {"log.thread.name", "false"},
                          {"socket.keepalive.enable", "true"},
                          {"socket.nagle.disable", "true"}};
  // A default that this release of the library does not know is no mistake.
  std::ranges::for_each(shared, set);
  std::ranges::for_each(role_.defaults, set);
  for (const Property& property : config_.properties()) {
    if (!set(property)) throw UsageError{config_.place_of(property.first) + ": " + redact(problem.data())};
  }
  if (!std::ranges::all_of(role_.fixed, set)) throw UsageError{"Kafka settings: " + redact(problem.data())};
  return conf;
}

// We never join a group, and closing as a member would wait for a coordinator that may be down.
void Client::destroy(rd_kafka_t* client) {
  rd_kafka_destroy_flags(client, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE);
}

std::string Client::cluster_id() const {
  char* const id = rd_kafka_clusterid(get(), 0);
  std::string copy = id == nullptr ? "" : id;
  rd_kafka_mem_free(get(), id);
  return copy;
}

TopicHandle Client::open_topic(const std::string& name) const {
  TopicHandle topic{rd_kafka_topic_new(get(), name.c_str(), nullptr)};
  if (!topic) throw UsageError{fmt::format("cannot use topic {}: {}", name, explain(rd_kafka_last_error()))};
  return topic;
}

Error Client::on_new(rd_kafka_t* client, const rd_kafka_conf_t* /*conf*/, void* self, char* /*problem*/,
                     std::size_t /*size*/) {
  const auto on_request = [](rd_kafka_t* /*client*/, int /*socket*/, const char* /*broker*/,
                             std::int32_t /*broker_id*/, std::int16_t request, std::int16_t /*version*/,
                             std::int32_t /*id*/, std::size_t /*size*/, void* owner) {
    constexpr std::int16_t kMetadata = 3;
    constexpr std::int16_t kApiVersions = 18;
    if (request == kMetadata || request == kApiVersions) ++static_cast<Client*>(owner)->refreshes_;
    return kNoError;
  };
  return rd_kafka_interceptor_add_on_request_sent(client, "ep", on_request, self);
}

void Client::on_log(const rd_kafka_t* client, int level, const char* facility, const char* text) {
  auto& self = *static_cast<Client*>(rd_kafka_opaque(client));
  const std::string_view kind = facility;
  if (kind == "FAIL" && level < LOG_DEBUG) {
    self.note_trouble(text, is_rejection(text));
    ++self.connection_failures_;
  }
  // Other trouble is reported in our own words, when it matters.
  const bool wanted = !self.config_.find("debug").empty() || (kind == "BROKER" && level <= LOG_WARNING);
  const std::scoped_lock lock{self.mutex_};
  if (wanted && self.log_.size() < kMaxLogLines) {
    self.log_.push_back(fmt::format("librdkafka: {}: {}", kind, text));
  }
}

void Client::on_error(rd_kafka_t* /*client*/, int error, const char* reason, void* self) {
  constexpr std::string_view kNoToken = "Failed to acquire SASL OAUTHBEARER token: ";
  auto& client = *static_cast<Client*>(self);
  const std::string_view cause = reason;
  if (cause.starts_with(kNoToken)) {
    client.note_token_failure(cause.substr(kNoToken.size()));
  } else if (error == RD_KAFKA_RESP_ERR__AUTHENTICATION && !client.has_answer_ &&
             !is_broken_connection(cause)) {
    client.note_trouble(cause, true);
  }
}

// Runs on the library's background thread. After a failure, it is called again in ten seconds.
void Client::on_token_due(rd_kafka_t* client, const char* /*settings*/, void* self) {
  const Config& config = static_cast<Client*>(self)->config_;
  try {
    set_token(client, config.token_command()->get(), config.find("sasl.oauthbearer.extensions"));
  } catch (const Failure& failure) {
    rd_kafka_oauthbearer_set_token_failure(client, failure.what());
  }
}

// The last token may serve for a while yet, which is the time in which the user can still prevent an outage.
void Client::note_token_failure(std::string_view cause) {
  if (!has_answer_) return note_trouble(fmt::format("no token: {}", cause), true);
  // All the clients of a tool are served by one thread, and have the same to say.
  thread_local std::string last_cause;
  thread_local ProcessingTime last_failed_at;
  const bool is_repeated = cause == last_cause && io::now() < last_failed_at + 1min;
  last_cause = cause;
  last_failed_at = io::now();
  if (is_repeated) return;
  const std::scoped_lock lock{mutex_};
  log_.push_back(fmt::format("cannot renew the token for Kafka, still trying: {}", cause));
}

// A rejection says more than the failures of other connections at about the same time.
void Client::note_trouble(std::string_view cause, bool is_rejection) {
  const std::scoped_lock lock{mutex_};
  if (is_rejection_ && !is_rejection && io::now() < trouble_at_ + kInsistTime) return;
  trouble_ = without_statistics(cause);
  is_rejection_ = is_rejection;
  trouble_at_ = io::now();
}

bool Client::is_rejected() const {
  const std::scoped_lock lock{mutex_};
  return is_rejection_;
}

void Client::on_delivery(rd_kafka_t* /*client*/, const rd_kafka_message_t* message, void* self) {
  static_cast<Client*>(self)->role_.on_delivery(*message);
}

void Client::serve(milliseconds wait) {
  rd_kafka_poll(get(), static_cast<int>(wait.count()));
  std::vector<std::string> lines;
  {
    const std::scoped_lock lock{mutex_};
    lines.swap(log_);
  }
  for (const std::string& line : lines) warn_(redact(line));
  ErrorText problem;
  if (const Error error = rd_kafka_fatal_error(get(), problem.data(), problem.size()); error != kNoError) {
    throw Failure{"the Kafka client cannot go on: " +
                  (is_refusal(error) ? explain(error) : redact(problem.data()))};
  }
}

// Timeouts start short, so that a rejection is noticed early, and grow, so that a slow link gets its answer.
void Client::insist(std::string_view goal, const std::function<Error(int)>& request,
                    milliseconds after_stop) {
  Clock::time_point give_up_at = Clock::now() + kInsistTime;
  for (milliseconds timeout = 500ms;; timeout = std::min(2 * timeout, kInsistTime / 2)) {
    const milliseconds left = std::chrono::ceil<milliseconds>(give_up_at - Clock::now());
    const Error error = request(static_cast<int>(std::clamp(left, 100ms, timeout).count()));
    serve(error == kNoError ? 0ms : 50ms);
    if (error == kNoError) {
      has_answer_ = true;
      return;
    }
    if (io::stop_requested()) give_up_at = std::min(give_up_at, Clock::now() + after_stop);
    // Credentials that have worked may work again, as when a token is renewed.
    const bool is_hopeless = is_refusal(error) || (!has_answer_ && is_rejected());
    if (is_hopeless || Clock::now() >= give_up_at) {
      const std::string cause = explain(error);
      throw Failure{fmt::format("cannot {}: {}{}", goal, cause, hint_for(cause))};
    }
  }
}

std::string Client::explain(Error error) const {
  if (const std::string_view permission = missing_permission(error, role_.type == RD_KAFKA_PRODUCER);
      !permission.empty()) {
    const std::string_view user = config_.find("sasl.username");
    return fmt::format("{} lacks the permission {} ({})",
                       user.empty() ? "the account" : "user " + excerpt(user), permission,
                       rd_kafka_err2str(error));
  }
  if (!is_silence(error)) return rd_kafka_err2str(error);
  const std::scoped_lock lock{mutex_};
  return trouble_.empty() ? "timed out with no answer" : redact(trouble_);
}

void Client::forget_trouble(ProcessingTime before) {
  const std::scoped_lock lock{mutex_};
  if (trouble_at_ >= before) return;
  trouble_.clear();
  is_rejection_ = false;
}

void unless_stopped(const std::function<void()>& request) {
  try {
    request();
  } catch (const Failure&) {
    if (!io::stop_requested()) throw;
  }
}

}  // namespace ep::kafka
