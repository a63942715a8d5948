// The table of a tool's options, from which the parser, --help, --config and the completions all work.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ep::cli {

struct About {
  std::string name;
  std::string summary;
  std::string usage;    // What follows the name: "[CONDITION] [INPUT]".
  std::string example;  // Ends --help.
};

struct Option {
  std::string name;   // "--within", or "-o,--output".
  std::string value;  // "DUR"; "CONDITION FILE" takes two values; empty for a flag.
  std::string help;
  bool required = false;
  bool identifies_state = true;  // It is part of the command that checkpoints are filed under.
};

// For an option that may change between a checkpoint and its resumption: limits, diagnostics, credentials.
inline Option ignored_by_checkpoints(Option option) {
  option.identifies_state = false;
  return option;
}

struct DeclaredOption : Option {
  bool repeatable = false;
  bool shared = false;             // Every tool has it.
  std::vector<std::string> words;  // The values that it takes, if it is a choice.
  std::function<void(const std::vector<std::string>&)> take;

  // These three are for the identity of checkpoints. A help text that ends in "(default: X)" also counts.
  std::function<std::string(const std::string&)> normalise;  // Gives equal values one spelling.
  std::optional<std::string> default_value;
  bool has_own_variable = false;  // So its order among other options means nothing.

  // "-o" and "--output". The last is the one that messages use.
  std::vector<std::string> spellings() const;
  std::size_t value_count() const;
};

// One appearance of an option.
struct Use {
  const DeclaredOption* option;
  std::vector<std::string> values;
};

struct CommandLine {
  std::vector<Use> uses;  // In the order given.
  std::vector<std::string> arguments;
};

// Both throw UsageError.
CommandLine parse_command_line(std::span<const DeclaredOption> options,
                               const std::vector<std::string>& arguments);
enum class ConfigPart { kWhole, kOwnTable };
CommandLine parse_config(std::span<const DeclaredOption> options, std::string_view tool,
                         const std::string& path, ConfigPart part);

// "unknown option --witin; did you mean --within?"
std::string unknown_option_message(std::span<const DeclaredOption> options, std::string_view name);

std::string help_text(const About& about, std::span<const DeclaredOption> options);
std::string bash_completion(const About& about, std::span<const DeclaredOption> options);
std::string zsh_completion(const About& about, std::span<const DeclaredOption> options);

}  // namespace ep::cli
