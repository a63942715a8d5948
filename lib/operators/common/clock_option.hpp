// The --clock of ep-summarize, ep-throttle and ep-batch.
#pragma once

#include "host/cli/tool.hpp"
#include "operators/common/clock.hpp"

namespace ep::operators {

// `event_by_default` says for which streams the event clock is the default.
inline void add_clock_option(cli::Tool& tool, Clock& clock, const std::string& event_by_default = "timed") {
  tool.add_choice(
      {"--clock", "CLOCK",
       "what measures time (default: event if the stream is " + event_by_default + ", else wall)"},
      clock, {{"wall", Clock::kWall}, {"event", Clock::kEvent}});
}

}  // namespace ep::operators
