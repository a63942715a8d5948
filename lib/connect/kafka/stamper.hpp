// Chooses the timestamp of each message. That is its event time where the topic can take it. But a topic
// deletes by timestamp, so it would drop a replay of old events at once, and it may refuse a timestamp or
// overwrite it. Such a message is stamped now, and has its event time in a header.
#pragma once

#include <cstdint>
#include <optional>

#include "connect/kafka/topic.hpp"
#include "core/base/time.hpp"

namespace ep::kafka {

class Stamper {
 public:
  // Takes the topic's settings, if the brokers have told them.
  Stamper(const std::optional<Settings>& known, Warn warn);

  // Returns milliseconds, or 0 for now. Adds to `headers`, which may be null.
  std::int64_t stamp(EventTime time, ProcessingTime now, HeadersHandle& headers) const;

 private:
  bool needs_header_ = false;
  mutable Warn warn_once_;
  std::optional<Duration> max_age_;
  std::optional<Duration> max_ahead_;
};

}  // namespace ep::kafka
