// The pauses between the tries of one request.
#pragma once

#include <algorithm>
#include <chrono>
#include <optional>
#include <string>

#include "core/base/time.hpp"

namespace ep::http {

class Backoff {
 public:
  // Tries go on for `limit` from now.
  explicit Backoff(Duration limit) : limit_(limit) {}

  // After a failed try: how long to wait before the next, or nothing if it is time to give up. `retry_after`
  // is what the server has asked for.
  std::optional<std::chrono::milliseconds> next_pause(Duration retry_after = {}) {
    const Duration pause = std::max(pause_, retry_after);
    pause_ = std::min(2 * pause_, kLongestPause);
    if (std::chrono::steady_clock::now() - start_ + pause >= limit_) return std::nullopt;
    return std::chrono::ceil<std::chrono::milliseconds>(pause);
  }

  // To follow the problem in a message.
  std::string why_given_up(Duration retry_after) const {
    const std::string limit = "--retry-for " + format_duration(limit_);
    if (retry_after <= kLongestPause) return "; gave up within " + limit;
    return "; it asked to wait " + format_duration(retry_after) + ", which would pass " + limit;
  }

 private:
  static constexpr Duration kLongestPause = std::chrono::seconds{1};

  Duration limit_;
  Duration pause_ = std::chrono::milliseconds{100};
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace ep::http
