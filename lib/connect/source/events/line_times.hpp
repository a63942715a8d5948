// Finds the time in lines of text of no known format, so that --describe can suggest a --time for them.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "connect/source/events/profile.hpp"

namespace ep::source {

struct SampledLine {
  std::string text;
  std::string split;
};

struct LineTime {
  std::string expression;  // For --time.
  TimeCandidate times;     // What that finds in the sample.
};

// Goes by the spelling that comes first in the most lines.
std::optional<LineTime> find_line_time(std::span<const SampledLine> lines,
                                       const calendar::TimeSettings& settings);

}  // namespace ep::source
