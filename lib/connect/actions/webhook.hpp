// ep-sink --url: POSTs each event.
#pragma once

#include <string_view>

#include "connect/actions/action.hpp"
#include "connect/http/client.hpp"

namespace ep::actions {

class Webhook final : public Action {
 public:
  // A request that keeps failing ends the run after `retry_for`. Throws UsageError for a wrong URL.
  Webhook(const http::Options& options, Duration retry_for, Warn warn);

 private:
  void deliver(std::string_view event, const std::string& idempotency_key) override;
  http::Response post_until_answered(std::string_view body);
  std::string describe(const http::Response& response) const;

  http::Client client_;
  std::string secrets_;
  Duration retry_for_;
  std::vector<std::string> headers_;  // The first is the key.
};

}  // namespace ep::actions
