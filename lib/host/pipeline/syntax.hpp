// A pipeline as it is written for the shell: words, quotes, comments, $NAME, globs, |, <(...) and >(...).
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/diagnostic.hpp"
#include "core/base/text.hpp"

namespace ep::pipeline {

struct Command;
using Pipeline = std::vector<Command>;

// <(...) or >(...) in a word.
struct Substitution {
  std::size_t offset = 0;  // In the word's text, where the path of its pipe goes.
  bool is_input = true;
  Pipeline pipeline;
};

struct Word {
  Span span;
  std::string text;  // With its quotes.
  std::vector<Substitution> substitutions;
};

struct Command {
  std::vector<Word> words;  // One at least.
};

// Throws Diagnostic for anything else that the shell would give a meaning.
Pipeline parse(std::string_view text);

// Removes the quotes, and expands variables and globs, as the shell would. Runs nothing. `path_for`
// gives the path that takes the place of a substitution.
std::vector<std::string> expand(const Command& command,
                                const std::function<std::string(const Substitution&)>& path_for);

}  // namespace ep::pipeline
