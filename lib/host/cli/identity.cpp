// What identifies a tool's saved state: its arguments, and the options that shape the state, as they were
// parsed. Commands that mean the same get the same identity, however they are spelled.
#include <algorithm>

#include "host/cli/tool.hpp"
#include "host/recovery/format1.hpp"

namespace ep::cli {
namespace {

bool is_at_default(const DeclaredOption& option, const std::vector<std::string>& values) {
  if (option.repeatable || values.size() != 1) return false;
  return values[0] == option.default_value || option.help.ends_with("(default: " + values[0] + ")");
}

// A list of properties is a set.
bool is_unordered(const DeclaredOption& option) { return option.value == "PATH" && option.has_own_variable; }

std::vector<recovery::OptionUse> parsed_options(std::vector<Use> uses) {
  for (Use& use : uses) {
    if (use.option->normalise) use.values[0] = use.option->normalise(use.values[0]);
  }
  std::erase_if(uses, [](const Use& use) {
    return !use.option->identifies_state || is_at_default(*use.option, use.values);
  });
  // Repeatable options with callbacks may add to one list, so they keep their order among themselves.
  const auto rank = [](const Use& use) {
    const DeclaredOption& option = *use.option;
    return std::pair{option.repeatable && !option.has_own_variable ? "" : option.spellings().back(),
                     is_unordered(option) ? use.values[0] : ""};
  };
  std::ranges::stable_sort(uses, {}, rank);
  std::vector<recovery::OptionUse> options;
  options.reserve(uses.size());
  for (const Use& use : uses) options.push_back({use.option->spellings().back(), use.values});
  return options;
}

}  // namespace

void Tool::describe_command(std::span<const std::string> arguments) {
  settings_.command = recovery::join_command(about_.name, arguments, parsed_options(line_.uses));
  std::vector<recovery::OptionUse> spelled;
  spelled.reserve(line_.uses.size());
  for (const auto& [option, values] : line_.uses) {
    spelled.push_back({option->spellings().back(), values, option->repeatable, !option->identifies_state});
  }
  settings_.spellings = recovery::format1::spell_command(about_.name, arguments, std::move(spelled));
}

}  // namespace ep::cli
