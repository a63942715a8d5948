#include "host/pipeline/syntax.hpp"

#include <fmt/format.h>

#include <cstdlib>

#include "core/base/text.hpp"
#include "core/base/utf8.hpp"

namespace ep::pipeline {
namespace {

constexpr std::size_t kDeepestNesting = 32;

class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text) {
    if (text.starts_with(utf8::kByteOrderMark)) at_ = utf8::kByteOrderMark.size();
  }

  Pipeline whole() {
    Pipeline result = pipeline(0);
    skip_blanks(/*newlines=*/true);
    if (peek() == ')') refuse(1, "this ) closes nothing", "");
    if (!at_end())
      refuse(1, "a second command", "ep-run takes one pipeline; end the line before with | or \\");
    return result;
  }

 private:
  bool at_end() const { return at_ >= text_.size(); }
  char peek(std::size_t ahead = 0) const { return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0'; }
  bool is_at(std::string_view wanted) const { return text_.substr(at_).starts_with(wanted); }

  [[noreturn]] void refuse(std::size_t length, std::string message, std::string hint) const {
    throw Diagnostic{{at_, std::min(at_ + length, text_.size())}, std::move(message), std::move(hint)};
  }

  bool skip_continuation() {
    const std::size_t length = is_at("\\\n") ? 2 : is_at("\\\r\n") ? 3 : 0;
    at_ += length;
    return length > 0;
  }

  void skip_blanks(bool newlines) {
    while (!at_end()) {
      if (peek() == '#') {
        at_ = std::min(text_.find('\n', at_), text_.size());
      } else if (is_space(peek()) && (newlines || peek() != '\n')) {
        ++at_;
      } else if (!skip_continuation()) {
        return;
      }
    }
  }

  bool ends_command() const { return at_end() || peek() == '\n' || peek() == '|' || peek() == ')'; }

  Pipeline pipeline(std::size_t depth) {
    if (depth > kDeepestNesting) refuse(1, "the pipeline is nested too deeply", "");
    for (Pipeline commands;; ++at_) {
      skip_blanks(/*newlines=*/true);
      if (ends_command()) refuse(1, "expected a command", "");
      Command& command = commands.emplace_back();
      for (; !ends_command(); skip_blanks(/*newlines=*/false)) command.words.push_back(word(depth));
      if (is_at("||") || is_at("|&")) refuse_syntax(2);
      if (peek() != '|') return commands;
    }
  }

  Word word(std::size_t depth) {
    Word result{.span = {at_}};
    while (!ends_command() && !is_space(peek())) {
      if (skip_continuation()) continue;
      const std::size_t begin = at_;
      if (is_at("<(") || is_at(">(")) {
        result.substitutions.push_back(substitution(result.text.size(), depth));
        continue;
      }
      skip_piece();
      result.text += text_.substr(begin, at_ - begin);
    }
    result.span.end = at_;
    return result;
  }

  Substitution substitution(std::size_t offset, std::size_t depth) {
    const std::size_t opening = at_;
    at_ += 2;
    Substitution result{offset, text_[opening] == '<', pipeline(depth + 1)};
    skip_blanks(/*newlines=*/true);
    if (peek() != ')') throw Diagnostic{{opening, opening + 2}, "this is not closed by a )", ""};
    ++at_;
    return result;
  }

  // A character, an escape, a variable or a quoted string.
  void skip_piece() {
    switch (peek()) {
      case '\'':
      case '"': return skip_quoted();
      case '\\':
        if (at_ + 1 == text_.size()) refuse(1, "nothing follows this backslash", "");
        at_ += 2;
        return;
      case '$': return skip_variable(/*is_quoted=*/false);
      case '<': refuse(1, "ep-run has no redirections", "name the file as the tool's last argument");
      case '>':
        refuse(1, "ep-run has no redirections", "end with ep-sink -o FILE, or redirect ep-run itself");
      case '`':
      case '&':
      case ';':
      case '(':
      case '{':
      case '}':
      case '\0': refuse_syntax(1);
      default: ++at_;
    }
  }

  void skip_quoted() {
    const std::size_t opening = at_++;
    const char quote = text_[opening];
    while (peek() != quote) {
      if (at_end()) throw Diagnostic{{opening, opening + 1}, "this quote is not closed", ""};
      if (peek() == '\0' || (quote == '"' && peek() == '`')) refuse_syntax(1);
      if (quote == '"' && peek() == '$') {
        skip_variable(/*is_quoted=*/true);
      } else {
        at_ += quote == '"' && peek() == '\\' ? 2 : 1;
      }
    }
    ++at_;
  }

  void skip_variable(bool is_quoted) {
    const bool has_braces = peek(1) == '{';
    const std::size_t first = has_braces ? 2 : 1;
    std::size_t length = first;
    while (is_name_part(peek(length))) ++length;
    const bool is_name = length > first && !is_digit(peek(first)) && (!has_braces || peek(length) == '}');
    const std::string name{text_.substr(at_ + first, length - first)};
    if (has_braces && is_name) ++length;
    // The shell that starts us may well have it, and would have given another command.
    if (is_name && std::getenv(name.c_str()) == nullptr)
      refuse(length, "this is not in the environment", "export it, even if it is empty");
    // Before anything else, as in "$.id" or "a$", the shell takes a dollar for itself.
    const bool is_literal = length == 1 &&
                            std::string_view{"([$#?!*@-"}.find(peek(1)) == std::string_view::npos &&
                            (is_quoted || (peek(1) != '\'' && peek(1) != '"'));
    if (!is_name && !is_literal)
      refuse(2, "of the shell's expansions, ep-run has only $NAME and ${NAME}", "");
    at_ += length;
  }

  [[noreturn]] void refuse_syntax(std::size_t length) const {
    refuse(length,
           fmt::format("{} needs a shell, and ep-run runs none", printable(text_.substr(at_, length))),
           "put it in single quotes if it is part of an argument");
  }

  std::string_view text_;
  std::size_t at_ = 0;
};

}  // namespace

Pipeline parse(std::string_view text) { return Parser{text}.whole(); }

}  // namespace ep::pipeline
