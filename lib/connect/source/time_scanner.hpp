// Finds the event times of messages ahead of the run, without changing how the run will read them.
#pragma once

#include <optional>

#include "connect/source/maker_replica.hpp"

namespace ep::source {

class TimeScanner {
 public:
  // `original` is the maker of the run, and outlives this.
  explicit TimeScanner(const EventMaker& original) : original_(original), maker_(replicate(original)) {}

  // Call before each scan, which must start at the message that the run reads next: a time may depend on the
  // times before it.
  void restart() { synchronize(*maker_, original_); }

  // Returns nothing for a message that makes no event with a time.
  std::optional<EventTime> time_of(const formats::Message& message) { return maker_->peek_time(message); }
  // If so, there is no use in scanning on.
  bool events_lack_time() const { return maker_->events_lack_time(); }

 private:
  const EventMaker& original_;
  std::unique_ptr<EventMaker> maker_;
};

}  // namespace ep::source
