// The --mode of the tools that wait for watermarks.
#pragma once

#include "core/engine/keyed_operator.hpp"
#include "host/cli/tool.hpp"

namespace ep {

inline void add_mode_option(cli::Tool& tool, Needs::Idle& idle) {
  tool.add_choice({"--mode", "MODE", "real-time (default) heeds idle records; event-time ignores them"}, idle,
                  {{"real-time", Needs::Idle::kAsWatermark}, {"event-time", Needs::Idle::kIgnored}});
}

}  // namespace ep
