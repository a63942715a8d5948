// Keeps a tool from writing over a file that it reads, or writing one file twice.
#pragma once

#include <span>
#include <string>

namespace ep::io {

// Throws UsageError if a regular file is among both the inputs and the outputs, or twice among the outputs
// and stderr. "-" is stdin or stdout.
void refuse_overlap(std::span<const std::string> inputs, std::span<const std::string> outputs);

}  // namespace ep::io
