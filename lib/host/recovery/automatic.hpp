// The checkpoints that a pipeline gets unasked, when its source commits to a Kafka group.
#pragma once

#include <string>
#include <string_view>

#include "core/stream/control.hpp"
#include "host/recovery/directory.hpp"

namespace ep::recovery {

// In a sink's folder: it has taken a finite stream to its end.
inline constexpr std::string_view kFinishedFile = "finished";

// False for automatic checkpoints that a tool should ignore: those of a stream that was saved earlier, or
// that comes from another machine or user. Throws Failure if the stream names what cannot be a participant.
bool can_take_part(const CheckpointOrigin& origin);
// Whether the stream's run is over, and only a sink that it went on without may still take part.
bool is_only_for_late_sink(const CheckpointOrigin& origin);

// It is committed with a group's offsets, and says which checkpoints they belong to.
struct Claim {
  std::string directory;  // See id_of().
  std::string source;
  bool has_state = false;   // Events before the offsets may be pending in those checkpoints.
  bool is_by_sink = false;  // They were committed in a transaction with the results.

  std::string text() const;
  // Any other text gives a claim of nobody.
  static Claim parse(std::string_view text);
};

// A random name, which tells this directory from those of other machines and users. The caller holds the
// root's lock.
std::string id_of(const Directory& directory);

bool holds_state(const Folder& participant);
// Whether a tool between the sources and the sinks has saved any state.
bool holds_state(const Directory& directory, const Pipeline& pipeline);

// If every sink had finished at checkpoint `id`, has them start their outputs afresh from there, and returns
// true. It also does so for a later call, until there is a newer checkpoint. The caller holds the root's
// lock.
bool restart_finished_sinks(const Pipeline& pipeline, std::uint64_t id);

}  // namespace ep::recovery
