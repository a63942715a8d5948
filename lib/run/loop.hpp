// The run loop. It owns the descriptors, the signals and the clock, so that operators need none.
#pragma once

#include <memory>

#include "run/destination.hpp"
#include "run/settings.hpp"
#include "stream/operator.hpp"

namespace ep::run {

// Feeds the inputs to `op`, and returns the exit status. Without a destination the stream goes to stdout.
int run_operator(const Settings& settings, Operator& op, std::unique_ptr<Destination> destination);

}  // namespace ep::run
