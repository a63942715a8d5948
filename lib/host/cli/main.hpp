// A tool as a process of its own.
#pragma once

#include <memory>

#include "host/cli/tool.hpp"

namespace ep::cli {

// Runs the tool, turns exceptions into a message, and returns the exit status. Dies of the signal that
// stopped it, if any.
int main(std::unique_ptr<Tool> tool, int argc, char** argv);

}  // namespace ep::cli
