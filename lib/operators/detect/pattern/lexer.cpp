#include "operators/detect/pattern/lexer.hpp"

#include <algorithm>

#include "core/base/text.hpp"

namespace ep::pattern {
namespace {

bool is_quote(char c) { return c == '"' || c == '\'' || c == '`'; }

bool is_word_character(char c) {
  return is_letter(c) || is_digit(c) || c == '_' || static_cast<unsigned char>(c) >= 0x80;
}

// A quote is written twice to stand for itself.
Token read_quoted(std::string_view text, std::size_t begin) {
  const char quote = text[begin];
  std::string name;
  for (std::size_t i = begin + 1; i < text.size(); ++i) {
    if (text[i] == quote) {
      ++i;
      if (i == text.size() || text[i] != quote) return {Token::Kind::kQuoted, name, {begin, i}};
    }
    name += text[i];
  }
  throw Diagnostic{{begin, text.size()}, "this name is never closed", std::string{"end it with "} + quote};
}

// Reads on through `order-created` or `auth.failed`, in order to suggest quoting all of it.
Token read_word(std::string_view text, std::size_t begin) {
  const auto joins = [&](std::size_t i) {
    return std::string_view{"-.:/"}.find(text[i]) != std::string_view::npos && i + 1 < text.size() &&
           is_word_character(text[i + 1]);
  };
  std::size_t end = begin;
  while (end < text.size() && (is_word_character(text[end]) || joins(end))) ++end;
  const std::string word{text.substr(begin, end - begin)};
  if (std::all_of(word.begin(), word.end(), is_digit)) return {Token::Kind::kNumber, word, {begin, end}};
  if (is_digit(word.front()) || !std::all_of(word.begin(), word.end(), is_word_character)) {
    throw Diagnostic{{begin, end},
                     excerpt(word) + " is neither a count nor a plain name",
                     "if it is a type, quote it: " + spell_name(excerpt(word))};
  }
  return {Token::Kind::kWord, word, {begin, end}};
}

}  // namespace

bool is_reserved(std::string_view word) {
  return std::any_of(kKeywords.begin(), kKeywords.end(),
                     [&](std::string_view keyword) { return equals_ignoring_case(word, keyword); });
}

bool Token::is(std::string_view spelling) const {
  return kind != Kind::kQuoted && equals_ignoring_case(text, spelling);
}

bool Token::is_keyword() const { return kind == Kind::kWord && is_reserved(text); }

Token read_token(std::string_view text, std::size_t offset) {
  while (offset < text.size() && is_space(text[offset])) ++offset;
  if (offset == text.size()) return {Token::Kind::kEnd, "", {offset, offset}};
  const std::string_view rest = text.substr(offset);
  if (is_quote(rest[0])) return read_quoted(text, offset);
  if (is_word_character(rest[0])) return read_word(text, offset);
  const std::size_t size = rest.starts_with("->") || rest.starts_with(">=") ? 2 : 1;
  return {Token::Kind::kSign, std::string{rest.substr(0, size)}, {offset, offset + size}};
}

std::string unquoted_name(std::string_view text) {
  if (text.empty() || !is_quote(text.front())) return std::string{text};
  const Token name = diagnosing("name", text, [&] { return read_quoted(text, 0); });
  return name.span.end == text.size() ? name.text : std::string{text};
}

std::string spell_name(std::string_view name) {
  if (!name.empty() && !is_digit(name.front()) && !is_reserved(name) &&
      std::all_of(name.begin(), name.end(), is_word_character)) {
    return printable(name);
  }
  std::string quoted = "\"";
  for (const char c : printable(name)) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

}  // namespace ep::pattern
