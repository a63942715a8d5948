// The options that give events their types and keys, as ep-detect and ep-join take them.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ep::cli {
class Tool;
}

namespace ep::types {

// The NAME=EXPR of an option.
struct Named {
  std::string name;
  std::string expression;

  auto operator<=>(const Named&) const = default;
};

struct Options {
  std::optional<std::string> type;
  std::vector<Named> definitions;
  std::vector<std::string> input_types;  // The NAME of each input, or empty.
  std::vector<std::string> keys;
  std::vector<Named> keys_for;

  auto operator<=>(const Options&) const = default;
};

// Declares --type, --define, --key and --key-for.
void add_options(cli::Tool& tool, Options& options);

// For a tool's build(): takes the remaining arguments as [NAME=]INPUT..., whose names are types.
void take_inputs(cli::Tool& tool, Options& options);

// The number of parts in the key of `type`.
std::size_t count_key_parts(const Options& options, std::string_view type);

// Splits the NAME=EXPR of `flag`. NAME may stand in quotes. Throws UsageError.
Named parse_named(std::string_view flag, std::string_view text);

}  // namespace ep::types
