// Copies of an event maker, for reading ahead of the run or on other threads.
#pragma once

#include <memory>

#include "connect/source/events/event_maker.hpp"

namespace ep::source {

// Gives `replica` all that `original` has learnt from the events so far.
inline void synchronize(EventMaker& replica, const EventMaker& original) {
  StateWriter state;
  original.save(state);
  StateReader saved{state.bytes()};
  replica.rewind();
  replica.restore(saved);
}

// The replica writes no warnings.
inline std::unique_ptr<EventMaker> replicate(const EventMaker& original) {
  auto replica = std::make_unique<EventMaker>(original.options());
  replica->begin("", [](std::string_view) {});
  synchronize(*replica, original);
  return replica;
}

}  // namespace ep::source
