// The options of ep-source that say how files are read, and when events and watermarks are written.
#pragma once

#include "connect/source/events/event_maker.hpp"
#include "connect/source/feed.hpp"
#include "operators/source/input_options.hpp"

namespace ep::source {

struct FileFlags {
  bool follow = false;
  std::optional<std::string> from;
};

void add_file_options(cli::Tool& tool, FileFlags& flags);
void add_timing_options(cli::Tool& tool, Timing& timing);

std::unique_ptr<Feed> file_feed(cli::Tool& tool, const FileFlags& flags, const InputFlags& input,
                                const Options& options, EventMaker& maker);

}  // namespace ep::source
