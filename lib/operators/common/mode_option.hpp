// The --mode of ep-detect and ep-merge.
#pragma once

#include "core/engine/keyed_operator.hpp"
#include "host/cli/tool.hpp"
#include "operators/common/idle_mode.hpp"

namespace ep {

inline void add_mode_option(cli::Tool& tool, operators::IdleMode& mode) {
  tool.add_choice(
      {"--mode", "MODE", "real-time (default) heeds idle records; event-time ignores them"}, mode,
      {{"real-time", operators::IdleMode::kRealTime}, {"event-time", operators::IdleMode::kEventTime}});
}

inline void add_mode_option(cli::Tool& tool, Needs::Idle& idle) {
  tool.add_choice({"--mode", "MODE", "real-time (default) heeds idle records; event-time ignores them"}, idle,
                  {{"real-time", Needs::Idle::kAsWatermark}, {"event-time", Needs::Idle::kIgnored}});
}

}  // namespace ep
