// The --clock of ep-summarize, ep-throttle and ep-batch.
#pragma once

#include "host/cli/tool.hpp"
#include "operators/common/clocked.hpp"

namespace ep {

inline void add_clock_option(cli::Tool& tool, operators::Clock& clock) {
  tool.add_choice({"--clock", "CLOCK",
                   "what measures time (default: event if the stream is timed and not live, else wall)"},
                  clock, {{"wall", operators::Clock::kWall}, {"event", operators::Clock::kEvent}});
}

}  // namespace ep
