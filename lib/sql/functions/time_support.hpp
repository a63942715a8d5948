// Small things that the functions on times share.
#pragma once

#include <chrono>
#include <cstdint>

#include "core/base/time.hpp"
#include "core/time/civil.hpp"

namespace ep::functions {

// Drops all but `digits` digits of the second's fraction.
template <typename Clock>
std::chrono::time_point<Clock, Duration> cut_to(std::chrono::time_point<Clock, Duration> time, int digits) {
  return time -
         Duration{calendar::floor_mod(time.time_since_epoch().count(), calendar::nanos_per_digit(digits))};
}

// The present time by the system's clock, to the millisecond.
inline EventTime present_time() {
  return EventTime{
      std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now().time_since_epoch())};
}

}  // namespace ep::functions
