// The system's clock, as SQL functions see it.
#pragma once

#include "base/time.hpp"

namespace ep::functions {

// To the millisecond.
EventTime present_time();

}  // namespace ep::functions
