// The run loop. It owns the descriptors, the signals and the clock, so that operators need none.
#pragma once

#include <memory>

#include "core/engine/operator.hpp"
#include "host/run/destination.hpp"
#include "host/run/settings.hpp"

namespace ep::run {

// Feeds the inputs to `op`, and returns the exit status. Without a destination the stream goes to stdout.
int run_operator(const Settings& settings, Operator& op, std::unique_ptr<Destination> destination);

}  // namespace ep::run
