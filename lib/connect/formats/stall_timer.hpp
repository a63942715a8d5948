// A record that may go on in the next line cannot wait for ever on a live input.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

#include "connect/io/clock.hpp"

namespace ep::formats {

class StallTimer {
 public:
  // For a reader that holds such a record, whenever the input has nothing more for now: whether to wait no
  // longer. `progress` is any number that changes when the wait should start anew.
  bool has_expired(std::uint64_t progress) {
    if (progress_ != progress) deadline_ = io::now() + kTimeout;
    progress_ = progress;
    is_running_ = !is_cancelled_ && io::now() < deadline_;
    return !is_running_;
  }
  void on_read() { is_running_ = false; }

  // Whether the reader will give its record if it is asked again, although no bytes have come.
  bool is_due() const { return is_running_ && (is_cancelled_ || io::now() >= deadline_); }
  // From now on no record waits.
  void cancel() { is_cancelled_ = true; }

 private:
  // Well before the input counts as idle, and event time moves on without the record.
  static constexpr Duration kTimeout = std::chrono::seconds{1};

  std::optional<std::uint64_t> progress_;
  ProcessingTime deadline_;
  bool is_running_ = false;
  bool is_cancelled_ = false;
};

}  // namespace ep::formats
