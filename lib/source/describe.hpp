// --describe: what a person needs to know of an input in order to write the next command.
#pragma once

#include <span>
#include <string>

#include "source/event_maker.hpp"
#include "source/feed.hpp"

namespace ep::source {

// Reads a sample of `feed`, and returns the report. It ends with `arguments`, which name the input and hold
// no secret, made into a command that is worth trying.
std::string describe(Feed& feed, EventMaker& maker, std::span<const std::string> arguments);

}  // namespace ep::source
