// Finds the event times of messages ahead of the run, without changing how the run will read them.
#pragma once

#include <optional>

#include "connect/source/events/event_maker.hpp"

namespace ep::source {

class TimeScanner {
 public:
  // `original` is the maker of the run, and outlives this.
  explicit TimeScanner(const EventMaker& original) : original_(original), maker_(original.options()) {
    maker_.begin("", [](std::string_view) {});
    restart();
  }

  // Call before each scan, which must start at the message that the run reads next: a time may depend on the
  // times before it.
  void restart() {
    StateWriter state;
    original_.save(state);
    StateReader saved{state.bytes()};
    maker_.rewind();
    maker_.restore(saved);
  }

  // Returns nothing for a message that makes no event with a time.
  std::optional<EventTime> time_of(const formats::Message& message) { return maker_.peek_time(message); }
  // If so, there is no use in scanning on.
  bool events_lack_time() const { return maker_.events_lack_time(); }
  EventMaker& maker() { return maker_; }

 private:
  const EventMaker& original_;
  EventMaker maker_;
};

}  // namespace ep::source
