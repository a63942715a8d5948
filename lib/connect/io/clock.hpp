// Processing time.
#pragma once

#include "core/base/time.hpp"

namespace ep::io {

// The wall clock as it stood at start-up, plus the time that has passed since, so it never steps back.
ProcessingTime now();

}  // namespace ep::io
