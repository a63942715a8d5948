// ep-sink --url: POSTs each event, in order and at least once.
#pragma once

#include <functional>
#include <string_view>

#include "connect/actions/idempotency_keys.hpp"
#include "connect/http/client.hpp"
#include "connect/sink/target.hpp"

namespace ep::actions {

class Webhook final : public sink::Target {
 public:
  using Warn = std::function<void(std::string_view)>;

  // A request that keeps failing ends the run after `retry_for`. Throws UsageError for a wrong URL.
  Webhook(const http::Options& options, Duration retry_for, Warn warn);

  void recover(StateReader* saved) override;
  // Returns once the server has accepted or refused the event, so a barrier has nothing to wait for.
  void write(const Event& event) override;
  std::function<void()> prepare(std::uint64_t barrier, StateWriter& out) override;
  void flush() override {}
  void close() override {}

 private:
  http::Response post_until_answered(std::string_view body);
  std::string describe(const http::Response& response) const;

  http::Client client_;
  std::string secrets_;
  Duration retry_for_;
  Warn warn_;
  std::vector<std::string> headers_;  // The first is the key.
  IdempotencyKeys keys_;
};

}  // namespace ep::actions
