#include "host/recovery/command.hpp"

#include <algorithm>

#include "core/base/text.hpp"

namespace ep::recovery {
namespace {

std::string shell_word(std::string_view text) {
  const auto is_plain = [](char c) {
    return is_letter(c) || is_digit(c) || c == '.' || c == '/' || c == '-' || c == '_';
  };
  if (!text.empty() && std::all_of(text.begin(), text.end(), is_plain)) return std::string{text};
  std::string word = "'";
  for (const char c : text) word.append(c == '\'' ? std::string{"'\\''"} : std::string(1, c));
  return word + '\'';
}

}  // namespace

std::string join_command(std::string tool, std::span<const std::string> arguments,
                         std::span<const OptionUse> options) {
  std::string command = std::move(tool);
  for (const std::string& argument : arguments) command += ' ' + shell_word(argument);
  for (const OptionUse& option : options) {
    command += ' ' + option.name;
    for (const std::string& value : option.values) command += ' ' + shell_word(value);
  }
  return command;
}

}  // namespace ep::recovery
