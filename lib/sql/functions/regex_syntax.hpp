// Rewrites a regular expression from Java's syntax into RE2's, so that it matches what it does in Java.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace ep::functions {

struct Re2Pattern {
  std::string text;
  // RE2's number for each of Java's groups, from group 0.
  std::vector<int> groups{0};
  // Java's `$` also matches before a final line break, which RE2 cannot look ahead for. So it consumes that
  // break in one of these extra groups, and the match is to be cut back to where the group begins.
  std::vector<int> final_breaks;
  // The name and RE2's number of each group that has a name.
  std::vector<std::pair<std::string, int>> named_groups;
};

// Throws RecordError for a malformed escape or class, and names any feature that RE2 lacks.
Re2Pattern translate_java_regex(std::string_view regex);

}  // namespace ep::functions
