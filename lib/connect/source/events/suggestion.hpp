// The command with which --describe ends.
#pragma once

#include <string>
#include <vector>

#include "connect/source/events/describe.hpp"
#include "connect/source/events/sample.hpp"

namespace ep::source {

// `word` in quotes, if a shell needs them.
std::string for_shell(const std::string& word);

// One command, or two if it is open whether dates have the day or the month first.
std::vector<std::string> suggest_commands(const Sample& sample, const EventOptions& options,
                                          const InputCommand& input);

}  // namespace ep::source
