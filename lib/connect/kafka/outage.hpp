// Tells the user once that brokers are out of reach, and once that they are back. A leader change is over
// before there is anything to say.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <utility>

#include "connect/kafka/topic.hpp"
#include "core/base/time.hpp"

namespace ep::kafka {

class OutageNotice {
 public:
  OutageNotice(std::string topic, Warn warn) : topic_(std::move(topic)), warn_(std::move(warn)) {}

  void update(Error error, const Client& client, ProcessingTime now,
              std::span<const Partition> unreachable = {}) {
    if (error == kNoError) {
      since_.reset();
      if (std::exchange(announced_, false)) warn_("topic " + topic_ + " can be reached again");
      return;
    }
    if (!since_) since_ = now;
    if (now - *since_ >= kQuietFor && !std::exchange(announced_, true)) {
      warn_("cannot reach " + describe_partitions(topic_, unreachable) +
            ", still trying: " + client.explain(error));
    }
  }

 private:
  static constexpr std::chrono::seconds kQuietFor{2};

  std::string topic_;
  Warn warn_;
  std::optional<ProcessingTime> since_;
  bool announced_ = false;
};

}  // namespace ep::kafka
