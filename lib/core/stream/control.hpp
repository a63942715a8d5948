// The records of a stream that are not events.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/time.hpp"

namespace ep {

inline constexpr std::int64_t kStreamVersion = 1;

enum class Ending {
  kComplete,  // The input is exhausted.
  kStopped,   // The user interrupted.
  kCut,       // There was a `start` but no `end`: something upstream died. Never written.
};

// In the `start` of a checkpointed stream: what a tool needs in order to find its own saved state.
struct CheckpointOrigin {
  // The checkpoint that the sources went on from, or 0 if they started afresh.
  std::uint64_t resumed_from = 0;
  // Stands for the tools with state so far. It tells apart two tools with the same flags in one pipeline.
  std::string upstream;
  // Stands for every command so far, and for where the sources read. Two copies of a pipeline have the same.
  std::string fingerprint;
  // The sources commit to a Kafka group. That names the pipeline, whatever its tools without state are.
  bool has_group = false;
  // The sources and the tools with state so far. A checkpoint is complete only when all of them have saved
  // it.
  std::vector<std::string> participants;
  // The topics and patterns that the sources read, each behind the id of its cluster.
  std::vector<std::string> topics;
  // No directory was given, so the tools use the one in the user's state directory.
  bool is_automatic = false;
  // The sources will end, but their topics go on, and the next run takes up what is pending.
  bool is_incremental = false;
  // No output of an earlier run is to be continued: that run had finished, or had read nothing.
  bool starts_afresh = false;
};

struct Control {
  enum class Kind { kStart, kWatermark, kIdle, kCheckpoint, kEnd, kUnknown };

  Kind kind = Kind::kUnknown;
  EventTime time{};  // watermark, idle
  // watermark: the source's lateness from now on, if a reader cannot tell it from the events.
  std::optional<Duration> lateness;
  bool live = false;                       // start
  bool failed = false;                     // start: a tool failed before it could begin, and nothing follows
  std::optional<CheckpointOrigin> origin;  // start
  std::uint64_t id = 0;                    // checkpoint
  Ending ending = Ending::kComplete;       // end
  // end: time stops at the last watermark, although events lie beyond it, as the results of open windows do.
  bool is_provisional = false;
  // end: the records that the tools so far have discarded. checkpoint: those of them that no tool has saved a
  // count of, because the tools that discarded them have no state.
  std::uint64_t lost = 0;

  // What this version does not know and passes on, as raw members, each after a comma: those inside `_ep`
  // (for an unknown kind, all of them), and those beside it.
  std::string unknown_inside;
  std::string unknown_beside;
};

// A Kafka tombstone that is no event travels as a record of an unknown kind. Every tool can then pass it on,
// and only a sink needs to understand it.
inline constexpr std::string_view kTombstoneMember = R"(,"control":"tombstone")";
inline bool is_tombstone(const Control& control) {
  return control.unknown_inside.starts_with(kTombstoneMember);
}
// Its members as an object, like Event::envelope.
inline std::string envelope_of(const Control& tombstone) {
  return '{' + tombstone.unknown_inside.substr(1) + '}';
}

// Whether the stream continues the output of an earlier run. `start` is nothing for plain JSON Lines.
inline bool is_resumed(const std::optional<Control>& start) {
  return start && start->origin && start->origin->resumed_from > 0 && !start->origin->starts_afresh;
}

}  // namespace ep
