// One tool's part of one checkpoint, and its encoding as a file.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace ep::recovery {

// Raise it whenever anything that a tool saves changes, and keep reading every earlier one.
inline constexpr std::uint64_t kFormatVersion = 1;

struct Checkpoint {
  std::uint64_t id = 0;
  // Saved just before `end`, so it also stands for the later checkpoints of inputs that ran on.
  bool last = false;
  std::string command;
  std::vector<std::string> sources;
  std::string state;
};

std::string encode(const Checkpoint& checkpoint);

// Throws a Failure that names `file` if the bytes are damaged or of a newer version.
Checkpoint decode(std::string_view bytes, std::string_view file);

}  // namespace ep::recovery
