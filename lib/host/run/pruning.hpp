// Under ep-run, a source leaves out of its events the members that no later stage uses.
#pragma once

#include <algorithm>
#include <vector>

#include "core/json/member_picker.hpp"
#include "host/run/channel.hpp"

namespace ep::run {

struct Pruning {
  json::MemberPicker members;
  // Those of the stages that get the source's events, changed or not.
  std::vector<const Channel*> channels;
  // Whether one of those keeps events for later ones. A checkpoint must then hold them whole, because the
  // later ones may have changed when it is resumed.
  bool are_events_held = false;

  // A stage that has not met one of its properties looks through whole events for the name that was meant.
  bool may_begin() const { return std::ranges::all_of(channels, &Channel::has_met_all_properties); }
};

}  // namespace ep::run
