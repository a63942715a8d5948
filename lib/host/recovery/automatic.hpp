// The checkpoints that a pipeline gets unasked, when its source commits to a Kafka group.
#pragma once

#include <string_view>

#include "core/stream/control.hpp"

namespace ep::recovery {

// In a source's folder: see decline().
inline constexpr std::string_view kDeclinedFile = "declined";
// In a sink's folder: it has taken a finite stream to its end.
inline constexpr std::string_view kFinishedFile = "finished";

// False for automatic checkpoints that a tool should ignore: those of a stream that was saved earlier, or
// that comes from another machine or user. Throws Failure if the stream names what cannot be a participant.
bool can_take_part(const CheckpointOrigin& origin);

// Tells the sources not to count on a sink: their stream has met one without checkpoints, or has left ep's
// tools.
void decline(const CheckpointOrigin& origin);

}  // namespace ep::recovery
