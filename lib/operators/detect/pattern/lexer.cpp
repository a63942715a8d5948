#include "operators/detect/pattern/lexer.hpp"

#include <algorithm>

#include "core/base/text.hpp"
#include "operators/types/names.hpp"

namespace ep::pattern {
namespace {

using types::is_word_character;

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
  if (types::is_quote(rest[0])) {
    Token name{Token::Kind::kQuoted, "", {offset, offset}};
    name.text = types::read_quoted_name(text, name.span.end);
    return name;
  }
  if (is_word_character(rest[0])) return read_word(text, offset);
  const std::size_t size = rest.starts_with("->") || rest.starts_with(">=") ? 2 : 1;
  return {Token::Kind::kSign, std::string{rest.substr(0, size)}, {offset, offset + size}};
}

std::string spell_name(std::string_view name) {
  return is_reserved(name) ? types::quote_name(name) : types::spell_name(name);
}

}  // namespace ep::pattern
