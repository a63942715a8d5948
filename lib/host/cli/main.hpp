// A tool as a process of its own.
#pragma once

#include <memory>

#include "host/cli/tool.hpp"

namespace ep::cli {

// Runs the job that `prepare` gives, turns exceptions into a message, and returns the exit status.
int run_job(const run::Settings& settings, const std::function<run::Job&()>& prepare);

// Ends the process with that status, or of the signal that stopped the tool. Nothing is destroyed: the system
// takes a large state back far more quickly, and a library's threads may still be at work.
[[noreturn]] int main(std::unique_ptr<Tool> tool, int argc, char** argv);

}  // namespace ep::cli
