// The words and signs of a pattern. Conditions are left to the expression parser.
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "core/base/diagnostic.hpp"

namespace ep::pattern {

// `then`, `with` and `to` are keywords only where no name can stand, so they are not among these.
inline constexpr std::array<std::string_view, 6> kKeywords{"followed", "not", "and", "or", "as", "times"};

// Whether `word` is one of them, in any case.
bool is_reserved(std::string_view word);

struct Token {
  enum class Kind { kEnd, kWord, kQuoted, kNumber, kSign };

  Kind kind = Kind::kEnd;
  std::string text;  // Without quotes.
  Span span;

  // Whether it is this sign, or this keyword in any case.
  bool is(std::string_view spelling) const;
  bool is_keyword() const;
  bool is_name() const { return kind == Kind::kQuoted || (kind == Kind::kWord && !is_keyword()); }
};

// The first token at or after `offset`. Throws Diagnostic.
Token read_token(std::string_view text, std::size_t offset);

// Returns a name as a pattern would write it: in quotes if it needs them.
std::string spell_name(std::string_view name);

}  // namespace ep::pattern
