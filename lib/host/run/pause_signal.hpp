// Says when a tool that has been asked to stop should give up a long computation.
#pragma once

#include <atomic>
#include <ctime>

#include "connect/io/clock.hpp"
#include "connect/io/signals.hpp"

namespace ep::run {

class PauseSignal {
 public:
  // A checkpoint keeps the work that is left. Without one it would be lost, so the tool then gets longer, and
  // time spent waiting for a slow reader does not count.
  explicit PauseSignal(bool is_checkpointed) : is_checkpointed_(is_checkpointed) {}

  // From any thread.
  bool is_due() {
    if (!io::stop_requested()) return false;
    const double now = is_checkpointed_ ? std::chrono::duration<double>{io::now().time_since_epoch()}.count()
                                        : static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
    double first_asked = kNever;
    return !first_asked_.compare_exchange_strong(first_asked, now) &&
           now - first_asked > (is_checkpointed_ ? 1 : 5);
  }

 private:
  static constexpr double kNever = -1;

  bool is_checkpointed_;
  std::atomic<double> first_asked_ = kNever;  // In seconds, of the wall clock or of processor time.
};

}  // namespace ep::run
