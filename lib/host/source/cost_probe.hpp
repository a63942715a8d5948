// Tells from the processor time of some early ticks whether messages are slow to make, as wide events are.
#pragma once

#include <ctime>

#include "connect/formats/message.hpp"
#include "core/base/time.hpp"

namespace ep::source {

class CostProbe {
 public:
  explicit CostProbe(std::size_t messages_per_tick) : messages_per_tick_(messages_per_tick) {}

  // Call once for each tick.
  bool is_costly(const formats::Message& last) {
    constexpr int kTicks = 16;
    if (ticks_ == kTicks) began_ = thread_time();
    if (ticks_ == 2 * kTicks)
      is_costly_ = thread_time() - began_ > kTicks * messages_per_tick_ * limit_for(last);
    if (ticks_ <= 2 * kTicks) ++ticks_;
    return is_costly_;
  }

 private:
  // Most of the time for a message of a topic or a dump goes to the feed, which threads cannot share.
  static Duration limit_for(const formats::Message& message) {
    return std::chrono::nanoseconds{message.partition ? 2800 : 700};
  }

  static Duration thread_time() {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return std::chrono::seconds{time.tv_sec} + Duration{time.tv_nsec};
  }

  std::size_t messages_per_tick_;
  int ticks_ = 0;
  Duration began_{};
  bool is_costly_ = false;
};

}  // namespace ep::source
