// --describe: what a person needs to know of an input in order to write the next command.
#pragma once

#include <string>
#include <vector>

#include "connect/source/events/event_maker.hpp"
#include "connect/source/feed.hpp"

namespace ep::source {

// How the user named the input.
struct InputCommand {
  std::vector<std::string> arguments;  // They hold no secret.
  std::string format;                  // Of --format, which is not among them.
  bool is_endless = false;             // Whether a run with them goes on for ever.
};

// Reads a sample of `feed`, and returns the report. It ends with `input` made into a command worth trying.
std::string describe(Feed& feed, EventMaker& maker, const InputCommand& input);

}  // namespace ep::source
