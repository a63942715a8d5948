// Runs a source: takes messages from a feed and writes a stream.
#pragma once

#include "connect/source/events/event_maker.hpp"
#include "connect/source/feed.hpp"
#include "connect/source/options.hpp"
#include "host/run/destination.hpp"
#include "host/run/settings.hpp"

namespace ep::source {

// Returns the exit status. A failure, or a UsageError that it throws, leaves the stream without its `end`.
int write_stream(Feed& feed, EventMaker& maker, const Options& options, const run::Settings& settings,
                 std::unique_ptr<run::Destination> destination);

}  // namespace ep::source
