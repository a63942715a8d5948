// Finds the time in lines of text of no known format, so that --describe can suggest a --time for them.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "connect/source/events/profile.hpp"
#include "sql/functions/java_regex.hpp"

namespace ep::source {

class LineTimes {
 public:
  struct Choice {
    std::string expression;  // For --time.
    TimeCandidate times;
  };

  explicit LineTimes(const calendar::TimeSettings& settings);

  void add(std::string_view line, const std::string& split);
  // The spelling that comes first in the most lines, or null if none has a time.
  const Choice* best() const;

 private:
  struct Spelling {
    functions::JavaRegex regex;
    std::size_t group;  // Of the regex, that holds the time.
    Choice anywhere;
    Choice at_start;
  };

  std::vector<Spelling> spellings_;
};

}  // namespace ep::source
