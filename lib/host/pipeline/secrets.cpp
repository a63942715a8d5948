#include "host/pipeline/secrets.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "core/base/text.hpp"

namespace ep::pipeline {

std::string without_secrets(std::string text) {
  // A quote may be left open, since the text has a mistake.
  const RE2 secret{R"((?:(?:^|\s)(?:-X|--(?:registry-)?header|--database)[\s\\=]*|\b[A-Z][A-Z_]+=))"
                   R"(((?:'[^'\n]*'?|"[^"\n]*"?|\\.|[^\s'"\\])*))"
                   R"(|(?:://|Bearer |Basic )([^\s'"]*))",
                   RE2::Latin1};
  re2::StringPiece rest{text};
  for (re2::StringPiece word, token; RE2::FindAndConsume(&rest, secret, &word, &token);) {
    const re2::StringPiece found = word.data() != nullptr ? word : token;
    const auto first = text.begin() + (found.data() - text.data());
    std::replace_if(
        first, first + std::ssize(found), [](char c) { return is_letter(c) || is_digit(c); }, '*');
  }
  return text;
}

}  // namespace ep::pipeline
