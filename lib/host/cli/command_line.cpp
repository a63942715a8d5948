// Reads argv with CLI11. This is the only file that includes it.
#include <fmt/format.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <array>
#include <map>

#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "host/cli/options.hpp"

namespace ep::cli {
namespace {

// "--witin" and "-q", but not the expression "-x > 1" or the "-" of stdin.
bool looks_like_option(std::string_view argument) {
  const std::string_view name = argument.substr(0, argument.find('='));
  const auto is_in_name = [](char c) { return is_name_part(c) || c == '-'; };
  return name.size() > 1 && name.front() == '-' && !is_digit(name[1]) &&
         std::all_of(name.begin(), name.end(), is_in_name);
}

std::vector<std::string> positional_arguments(const CLI::App& app, std::span<const DeclaredOption> options) {
  std::vector<std::string> arguments;
  bool options_ended = false;
  for (const std::string& argument : app.remaining()) {
    if (!options_ended && argument == "--") {
      options_ended = true;
    } else if (!options_ended && looks_like_option(argument)) {
      throw UsageError{unknown_option_message(options, argument.substr(0, argument.find('=')))};
    } else {
      arguments.push_back(argument);
    }
  }
  return arguments;
}

}  // namespace

std::vector<std::string> DeclaredOption::spellings() const {
  const std::size_t comma = name.find(',');
  if (comma == std::string::npos) return {name};
  return {name.substr(0, comma), name.substr(comma + 1)};
}

std::size_t DeclaredOption::value_count() const {
  return value.empty() ? 0 : 1 + static_cast<std::size_t>(std::count(value.begin(), value.end(), ' '));
}

std::string unknown_option_message(std::span<const DeclaredOption> options, std::string_view name) {
  const auto bare = [](std::string_view spelling) {
    return std::string{spelling.substr(std::min(spelling.find_first_not_of('-'), spelling.size()))};
  };
  std::vector<std::string> known;
  for (const DeclaredOption& option : options) {
    if (const std::string spelling = option.spellings().back(); spelling.starts_with("--")) {
      known.push_back(bare(spelling));
    }
  }
  std::optional<std::string> near = nearest(bare(name), known);
  // These are the words that SQL and other stream processors have for our options.
  static constexpr std::array<std::pair<std::string_view, std::string_view>, 9> kSynonyms{
      {{"group-by", "key"},
       {"partition-by", "key"},
       {"by", "key"},
       {"on", "key"},
       {"key", "on"},
       {"order-by", "by"},
       {"window", "tumble"},
       {"window", "within"},
       {"watermark", "lateness"}}};
  for (const auto& [theirs, ours] : kSynonyms) {
    if (!near && bare(name) == theirs && std::ranges::count(known, ours) > 0) near = ours;
  }
  return fmt::format("unknown option {}; {}", excerpt(name),
                     near ? fmt::format("did you mean --{}?", *near) : "see --help");
}

CommandLine parse_command_line(std::span<const DeclaredOption> options,
                               const std::vector<std::string>& arguments) {
  CLI::App app;
  app.set_help_flag();
  app.allow_extras();
  std::map<const CLI::Option*, const DeclaredOption*> declared;
  for (const DeclaredOption& option : options) {
    CLI::Option* added = nullptr;
    if (option.value.empty()) {
      added = app.add_flag(option.name)->disable_flag_override();
    } else {
      added = app.add_option(option.name)->type_size(static_cast<int>(option.value_count()));
      added->type_name(option.value)->allow_extra_args(false);
    }
    declared[added->take_all()] = &option;
  }
  try {
    app.parse(
        std::vector<std::string>{arguments.rbegin(), arguments.rend()});  // It takes them from the back.
  } catch (const CLI::Error& error) {
    throw UsageError{printable(error.what())};
  }

  // CLI11 lists an option once for each of its values.
  CommandLine line{.arguments = positional_arguments(app, options)};
  std::map<const CLI::Option*, std::size_t> values_taken;
  for (const CLI::Option* parsed : app.parse_order()) {
    const DeclaredOption* const option = declared.at(parsed);
    if (line.uses.empty() || line.uses.back().values.size() == line.uses.back().option->value_count()) {
      line.uses.push_back({option});
    }
    if (!option->value.empty()) {
      line.uses.back().values.push_back(parsed->results().at(values_taken[parsed]++));
    }
  }
  return line;
}

}  // namespace ep::cli
