// The run loop. It owns the descriptors, the signals and the clock, so that operators need none.
#pragma once

#include "host/run/job.hpp"
#include "host/run/settings.hpp"

namespace ep::run {

// Feeds the inputs to the job's operator, and returns the exit status. Without a destination the stream goes
// to stdout.
int run_operator(const Settings& settings, Job& job);

}  // namespace ep::run
