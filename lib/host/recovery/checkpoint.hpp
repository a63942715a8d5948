// One tool's part of one checkpoint, and its encoding as a file.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/state.hpp"

namespace ep::recovery {

// The part of a change log's segment that belongs to a checkpoint.
struct Segment {
  std::uint64_t number = 0;
  std::uint64_t length = 0;
};

struct Checkpoint {
  std::uint64_t id = 0;
  // Saved just before `end`, so it also stands for the later checkpoints of inputs that ran on.
  bool last = false;
  std::string command;
  std::vector<std::string> participants;
  std::string state;
  std::string offsets;            // Of a source: see Feed::offsets_for_sink().
  std::uint64_t newest_held = 0;  // Of a sink: the newest checkpoint so far whose output it has held back.
  std::vector<Segment> segments;
  std::uint64_t version = kStateVersion;  // Of the file, and so of `state`.

  StateReader reader() const { return StateReader{state, version}; }
};

std::string encode(const Checkpoint& checkpoint);

// Throws a Failure that names `file` if the bytes are damaged or of a newer version.
Checkpoint decode(std::string_view bytes, std::string_view file);

// Reads Checkpoint::last from the first bytes of a file, without checking the rest.
inline constexpr std::size_t kCheckpointHeadSize = 64;
bool is_marked_last(std::string_view head);

[[noreturn]] void fail_as_damaged(std::string_view file, std::string_view problem);

}  // namespace ep::recovery
