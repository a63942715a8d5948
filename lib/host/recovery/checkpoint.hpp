// One tool's part of one checkpoint, and its encoding as a file.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/state.hpp"

namespace ep::recovery {

struct Checkpoint {
  std::uint64_t id = 0;
  // Saved just before `end`, so it also stands for the later checkpoints of inputs that ran on.
  bool last = false;
  std::string command;
  std::vector<std::string> sources;
  std::string state;
  std::uint64_t version = kStateVersion;

  StateReader reader() const { return StateReader{state, version}; }
};

std::string encode(const Checkpoint& checkpoint);

// Throws a Failure that names `file` if the bytes are damaged or of a newer version.
Checkpoint decode(std::string_view bytes, std::string_view file);

}  // namespace ep::recovery
