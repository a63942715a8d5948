// Reads the TOML files of --rules.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "operators/detect/rule.hpp"

namespace ep::detect {

// A rule, and where it was written.
struct RuleEntry {
  RuleOptions options;
  std::string file;
  // The line of each option, by the name that messages give it: "pattern", "--key". That of the rule is under
  // "".
  std::map<std::string, std::size_t> lines;

  // Throws a UsageError that names the file, the line and the rule.
  [[noreturn]] void fail(std::string_view problem) const;
};

// Returns the files that `paths` name. A directory gives its .toml files, in order of name. Throws
// UsageError.
std::vector<std::string> list_rule_files(const std::vector<std::string>& paths);

// `defaults` holds the options of the command line. Throws UsageError.
std::vector<RuleEntry> read_rules(const std::vector<std::string>& files, const RuleOptions& defaults);

// Parses the NAME=EXPR of --select. Throws UsageError.
types::Named parse_selected(std::string_view text);

}  // namespace ep::detect
