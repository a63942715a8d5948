// Tells the user once that brokers are out of reach, and once that they are back. A leader change is over
// before there is anything to say.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <utility>

#include "connect/kafka/client.hpp"
#include "core/base/time.hpp"

namespace ep::kafka {

class OutageNotice {
 public:
  // `subject` is like "topic orders".
  OutageNotice(std::string subject, Warn warn) : subject_(std::move(subject)), warn_(std::move(warn)) {}

  void update(Error error, Client& client, ProcessingTime now, std::span<const Partition> unreachable = {}) {
    if (error == kNoError) {
      // A connection fails a moment before its requests do.
      client.forget_trouble(since_ ? now : now - 2 * kQuietFor);
      since_.reset();
      if (std::exchange(announced_, false)) warn_(subject_ + " can be reached again");
      return;
    }
    if (!since_) since_ = now;
    if (now - *since_ >= kQuietFor && !std::exchange(announced_, true)) {
      warn_("cannot reach " + (unreachable.empty() ? subject_ : describe(unreachable)) +
            ", still trying: " + client.explain(error));
    }
  }

  bool is_announced() const { return announced_; }

 private:
  static constexpr std::chrono::seconds kQuietFor{2};

  std::string subject_;
  Warn warn_;
  std::optional<ProcessingTime> since_;
  bool announced_ = false;
};

}  // namespace ep::kafka
