// From text to tokens, one at a time, so that an expression may stand inside a text of another language.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "core/base/diagnostic.hpp"

namespace ep::sql {

struct Token {
  enum class Kind { kEnd, kWord, kQuotedName, kString, kBytes, kNumber, kSymbol };

  Kind kind = Kind::kEnd;
  Span span;
  // With quotes and escapes undone.
  std::string text;

  // Whether it is this symbol, or this word in any case.
  bool is(std::string_view spelling) const;
  bool is_name() const { return kind == Kind::kWord || kind == Kind::kQuotedName; }
  // Nothing unless it is a whole number that fits.
  std::optional<std::int64_t> integer() const;
};

// The first token at or after `offset`. A character that begins no other is a symbol. Throws Diagnostic.
Token lex(std::string_view text, std::size_t offset);

// A position in a text, with the token that stands there.
class Tokens {
 public:
  Tokens(std::string_view text, std::size_t offset)
      : text_(text), current_(lex(text, offset)), end_(offset) {}

  const Token& current() const { return current_; }
  Token after(const Token& token) const { return lex(text_, token.span.end); }
  Token next() const { return after(current_); }
  // From `begin` to the end of the last token taken.
  Span since(std::size_t begin) const { return {begin, end_}; }
  std::string_view text_of(Span span) const { return text_.substr(span.begin, span.end - span.begin); }

  Token take();
  // `phrase` is words or symbols with a space between them. It is taken whole, or not at all.
  bool accept(std::string_view phrase);
  bool at(std::string_view phrase) const;
  void expect(std::string_view phrase);
  int expect_integer(int least, int most);

  // A hint, if the current token looks like a misspelling of one of `words`.
  std::optional<std::string> did_you_mean(std::span<const std::string> words) const;
  // Throws "expected `wanted`" at the current token, with a hint if the mistake is a familiar one.
  [[noreturn]] void fail(std::string_view wanted, std::string hint = {}) const;

 private:
  std::string_view text_;
  Token current_;
  std::size_t end_;
};

}  // namespace ep::sql
