// A tool's command as one text, which is what its checkpoints are filed under.
#pragma once

#include <span>
#include <string>
#include <vector>

namespace ep::recovery {

struct OptionUse {
  std::string name;  // The long one.
  std::vector<std::string> values;
  bool is_repeatable = false;
  bool is_ignored = false;  // It may change between runs.
};

// Part of the checkpoint format: the same words must always give the same text.
std::string join_command(std::string tool, std::span<const std::string> arguments,
                         std::span<const OptionUse> options);

}  // namespace ep::recovery
