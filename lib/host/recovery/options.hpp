// What a tool's command line says about its checkpoints.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace ep::recovery {

struct Options {
  std::optional<std::string> directory;
  // The tool, its arguments and the options that shape its state, as they were parsed. They identify it.
  std::string command;
  // What may have identified it in format 1, the likeliest first.
  std::vector<std::string> spellings;
  // The regular files that the tool writes. They are synced before each checkpoint is saved.
  std::vector<std::string> side_files;
};

}  // namespace ep::recovery
