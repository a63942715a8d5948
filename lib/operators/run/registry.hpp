// Every tool that can be a stage of a pipeline, by name.
#pragma once

#include <span>

#include "host/pipeline/graph.hpp"

namespace ep::operators {

std::span<const pipeline::RegisteredTool> registry();

}  // namespace ep::operators
