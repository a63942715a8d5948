// The system's clock, as SQL functions see it.
#pragma once

#include "base/time.hpp"

namespace ep::functions {

// The precision of the timestamps that functions return.
inline constexpr int kMillisecondDigits = 3;

// To the millisecond.
EventTime present_time();

}  // namespace ep::functions
