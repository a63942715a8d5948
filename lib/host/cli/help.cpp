// --help and the shell completions, drawn from the table of options.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "host/cli/options.hpp"

namespace ep::cli {
namespace {

constexpr std::size_t kHelpColumn = 28;
constexpr std::size_t kWidth = 100;

std::string replaced(std::string text, char from, std::string_view to) {
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, 1, to);
  }
  return text;
}

std::string help_entry(const DeclaredOption& option) {
  std::string done;
  std::string line = fmt::format("  {} {}", fmt::join(option.spellings(), ", "), option.value);
  const std::string help = option.help + (option.required ? " (required)" : "");
  const auto break_line = [&] { done += std::exchange(line, "") + '\n'; };
  if (line.size() >= kHelpColumn) break_line();
  for (std::size_t begin = 0, end = 0; begin < help.size(); begin = end + 1) {
    end = std::min(help.find(' ', begin), help.size());
    if (line.size() + end - begin >= kWidth) break_line();
    line.resize(std::max(line.size(), kHelpColumn), ' ');
    line += ' ' + help.substr(begin, end - begin);
  }
  return done + line + '\n';
}

bool takes_file(const DeclaredOption& option) { return option.value == "FILE" || option.value == "DIR"; }

}  // namespace

std::string help_text(const About& about, std::span<const DeclaredOption> options) {
  std::string own;
  std::string shared;
  for (const DeclaredOption& option : options) (option.shared ? shared : own) += help_entry(option);
  if (!own.empty()) own = "Options:\n" + own + '\n';
  return fmt::format(
      "{0}: {1}\n\nUsage: {0} [OPTION]... {2}\n\n{3}Options of every tool:\n{4}\nExample:\n  {5}\n",
      about.name, about.summary, about.usage, own, shared, replaced(about.example, '\n', "\n  "));
}

std::string bash_completion(const About& about, std::span<const DeclaredOption> options) {
  std::vector<std::string> names;
  std::string cases;
  for (const DeclaredOption& option : options) {
    for (const std::string& spelling : option.spellings()) names.push_back(spelling);
    if (option.value.empty() || takes_file(option)) continue;
    cases += fmt::format(
        "    {}) compopt +o default; mapfile -t COMPREPLY < <(compgen -W '{}' -- \"$2\"); return ;;\n",
        fmt::join(option.spellings(), " | "), fmt::join(option.words, " "));
  }
  return fmt::format(R"(_{0}() {{
  case $3 in
{1}  esac
  [[ $2 != -* ]] || mapfile -t COMPREPLY < <(compgen -W '{2}' -- "$2")
}}
complete -o default -F _{0} {3}
)",
                     replaced(about.name, '-', "_"), cases, fmt::join(names, " "), about.name);
}

std::string zsh_completion(const About& about, std::span<const DeclaredOption> options) {
  std::string text = fmt::format("#compdef {}\n\n_arguments -S \\\n", about.name);
  for (const DeclaredOption& option : options) {
    const std::string help = replaced(replaced(option.help, ']', "\\]"), '\'', "'\\''");
    std::string values;
    if (!option.value.empty()) {
      const std::string choices =
          option.words.empty() ? " " : fmt::format("({})", fmt::join(option.words, " "));
      values = ':' + replaced(option.value, ' ', ": :") + ':' +
               (option.value.ends_with("FILE") || takes_file(option) ? "_files" : choices);
    }
    for (const std::string& spelling : option.spellings()) {
      text += fmt::format("  '{}{}[{}]{}' \\\n", option.repeatable ? "*" : "", spelling, help, values);
    }
  }
  return text + "  '*:input:_files'\n";
}

}  // namespace ep::cli
