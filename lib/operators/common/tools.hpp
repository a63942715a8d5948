// Every tool. Each function is in tool.cpp of that tool's folder, so an executable links only what it calls.
#pragma once

#include <memory>

#include "host/cli/tool.hpp"

namespace ep::operators {

std::unique_ptr<cli::Tool> source_tool();
std::unique_ptr<cli::Tool> filter_tool();
std::unique_ptr<cli::Tool> transform_tool();
std::unique_ptr<cli::Tool> unpack_tool();
std::unique_ptr<cli::Tool> detect_tool();
std::unique_ptr<cli::Tool> aggregate_tool();
std::unique_ptr<cli::Tool> top_tool();
std::unique_ptr<cli::Tool> dedupe_tool();
std::unique_ptr<cli::Tool> join_tool();
std::unique_ptr<cli::Tool> enrich_tool();
std::unique_ptr<cli::Tool> merge_tool();
std::unique_ptr<cli::Tool> summarize_tool();
std::unique_ptr<cli::Tool> throttle_tool();
std::unique_ptr<cli::Tool> batch_tool();
std::unique_ptr<cli::Tool> backpressure_tool();
std::unique_ptr<cli::Tool> tap_tool();
std::unique_ptr<cli::Tool> sink_tool();
std::unique_ptr<cli::Tool> run_tool();

}  // namespace ep::operators
