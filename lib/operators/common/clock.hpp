// What measures time in ep-summarize, ep-throttle and ep-batch.
#pragma once

#include "core/engine/keyed_operator.hpp"

namespace ep::operators {

enum class Clock {
  kAutomatic,  // The event clock, unless the stream has no times.
  kWall,
  kEvent,
};

// `by_events` is the order of work on the event clock. These tools take late events like any other.
inline Needs needs_on(Clock clock, Needs::Order by_events) {
  return {.order = clock == Clock::kWall ? Needs::Order::kWallClock : by_events,
          .untimed = clock == Clock::kEvent ? Needs::Untimed::kAfterTimed : Needs::Untimed::kAccepted,
          .idle = Needs::Idle::kPassedOn,
          .takes_late = true};
}

// A timer fires once time is strictly past it, so this is the timer for what is due when time reaches `due`.
inline EventTime timer_for(EventTime due) { return due - Duration{1}; }

}  // namespace ep::operators
