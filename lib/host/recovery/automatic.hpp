// The checkpoints that a pipeline gets unasked, when its source commits to a Kafka group.
#pragma once

#include <string_view>

#include "core/stream/control.hpp"

namespace ep::recovery {

// In a source's folder: a tool has found that this run cannot be checkpointed.
inline constexpr std::string_view kDeclinedFile = "declined";
// In a sink's folder: it has taken a finite stream to its end.
inline constexpr std::string_view kFinishedFile = "finished";

// False for automatic checkpoints that a tool should ignore: those of a stream that was saved earlier, or
// that comes from another machine or user. Throws Failure if the stream names what cannot be a participant.
bool can_take_part(const CheckpointOrigin& origin);

// Tells the sources that no checkpoint will complete, because their stream has met one without checkpoints.
void decline(const CheckpointOrigin& origin);

}  // namespace ep::recovery
