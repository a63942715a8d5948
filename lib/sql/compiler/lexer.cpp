#include "sql/compiler/lexer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/base/text.hpp"
#include "core/base/utf8.hpp"

namespace ep::sql {
namespace {

constexpr std::array<std::string_view, 7> kPairs{"<=", ">=", "<>", "!=", "==", "||", "&&"};
constexpr std::array<std::string_view, 4> kCurlyQuotes{"‘", "’", "“", "”"};
constexpr std::string_view kNoBreakSpace = "\u00a0";

class Lexer {
 public:
  Lexer(std::string_view text, std::size_t offset) : text_(text), at_(offset) {}

  Token token() {
    skip_space();
    begin_ = at_;
    Token result = read();
    result.span = {begin_, at_};
    return result;
  }

 private:
  char peek(std::size_t ahead = 0) const { return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0'; }
  bool sees(std::string_view prefix) const { return text_.substr(at_).starts_with(prefix); }
  bool sees_curly_quote() const {
    return std::any_of(kCurlyQuotes.begin(), kCurlyQuotes.end(),
                       [&](std::string_view quote) { return sees(quote); });
  }
  bool sees_letter() const {
    const char c = peek();
    if (static_cast<unsigned char>(c) >= 0x80) return !sees_curly_quote() && !sees(kNoBreakSpace);
    return is_letter(c) || c == '_' || c == '$' || c == '@';
  }
  Token taken(Token::Kind kind) const { return {kind, {}, std::string{text_.substr(begin_, at_ - begin_)}}; }
  [[noreturn]] void fail(std::string message, std::string hint = {}) const {
    throw Diagnostic{{begin_, at_}, std::move(message), std::move(hint)};
  }

  void skip_space() {
    while (true) {
      if (is_space(peek()) || peek() == '\f') {
        ++at_;
      } else if (sees(kNoBreakSpace)) {
        at_ += kNoBreakSpace.size();
      } else if (sees("--")) {
        at_ = std::min(text_.find('\n', at_), text_.size());
      } else if (sees("/*")) {
        const std::size_t close = text_.find("*/", at_ + 2);
        if (close == std::string_view::npos) {
          throw Diagnostic{{at_, at_ + 2}, "this comment does not end", "close it with */"};
        }
        at_ = close + 2;
      } else {
        return;
      }
    }
  }

  Token read() {
    if (at_ == text_.size()) return {};
    if (peek() == '\'' || peek() == '"') return {Token::Kind::kString, {}, quoted()};
    if (peek() == '`') return {Token::Kind::kQuotedName, {}, quoted()};
    if (to_upper(peek()) == 'X' && peek(1) == '\'') return bytes();
    if (to_upper(peek()) == 'U' && peek(1) == '&' && peek(2) == '\'') return unicode_string();
    if (is_digit(peek()) || (peek() == '.' && is_digit(peek(1)))) return number();
    if (sees_letter()) {
      skip_word();
      if (!utf8::is_valid(text_.substr(begin_, at_ - begin_))) fail("this name is not valid UTF-8");
      return taken(Token::Kind::kWord);
    }
    if (std::find(kPairs.begin(), kPairs.end(), text_.substr(at_, 2)) != kPairs.end()) ++at_;
    utf8::next(text_, at_);
    return taken(Token::Kind::kSymbol);
  }

  void skip_word() {
    while (sees_letter() || is_digit(peek())) ++at_;
  }
  void skip_digits() {
    while (is_digit(peek())) ++at_;
  }

  Token number() {
    skip_digits();
    if (peek() == '.') ++at_;
    skip_digits();
    const std::size_t sign = peek(1) == '+' || peek(1) == '-' ? 1 : 0;
    if (to_lower(peek()) == 'e' && is_digit(peek(1 + sign))) at_ += 1 + sign;
    skip_digits();
    if (sees_letter()) {
      skip_word();
      fail("this is not a number",
           "a name that starts with a digit needs backticks; a duration is INTERVAL '5' MINUTE");
    }
    return taken(Token::Kind::kNumber);
  }

  // The quote itself is written twice.
  std::string quoted() {
    const char quote = text_[at_++];
    std::string content;
    while (true) {
      const std::size_t close = text_.find(quote, at_);
      if (close == std::string_view::npos) {
        at_ = text_.size();
        fail(quote == '`' ? "this name does not end" : "this string does not end",
             fmt::format("close it with {}", quote));
      }
      content += text_.substr(at_, close - at_);
      at_ = close + 1;
      if (peek() != quote) break;
      content += text_[at_++];
    }
    if (!utf8::is_valid(content)) fail("this text is not valid UTF-8");
    return content;
  }

  char32_t take_hexadecimal(std::string_view& rest, std::size_t digits) const {
    char32_t number = 0;
    for (std::size_t i = 0; i < digits; ++i) {
      const int digit = i < rest.size() ? hex_value(rest[i]) : -1;
      if (digit < 0) fail(fmt::format("expected groups of {} hexadecimal digits", digits));
      number = (number * 16) + static_cast<char32_t>(digit);
    }
    rest.remove_prefix(digits);
    return number;
  }

  // X'C3A9'
  Token bytes() {
    ++at_;
    const std::string digits = quoted();
    Token result{Token::Kind::kBytes};
    for (std::string_view rest = digits; !rest.empty();) {
      result.text += static_cast<char>(take_hexadecimal(rest, 2));
    }
    return result;
  }

  char escape_character() {
    constexpr std::string_view kKeyword = "UESCAPE";
    const std::size_t end = at_;
    skip_space();
    if (!equals_ignoring_case(text_.substr(at_, kKeyword.size()), kKeyword)) {
      at_ = end;
      return '\\';
    }
    at_ += kKeyword.size();
    skip_space();
    const std::string escape = peek() == '\'' ? quoted() : "";
    if (escape.size() != 1) fail("UESCAPE takes one character");
    return escape.front();
  }

  // U&'caf\00E9', U&'\+01F600', U&'caf#00E9' UESCAPE '#'
  Token unicode_string() {
    at_ += 2;
    const std::string escaped = quoted();
    const char escape = escape_character();
    Buffer out;
    for (std::string_view rest = escaped; !rest.empty();) {
      if (const std::optional<char32_t> code = take_code_point(rest, escape)) {
        utf8::append(out, *code);
      } else {
        out.push_back(rest.front());
        rest.remove_prefix(rest.front() == escape ? 2 : 1);
      }
    }
    return {Token::Kind::kString, {}, out.str()};
  }

  // Takes one escape, or two that are a surrogate pair.
  std::optional<char32_t> take_code_point(std::string_view& rest, char escape) const {
    const std::optional<char32_t> first = take_code_unit(rest, escape);
    if (!first || !utf8::is_high_surrogate(*first)) return first;
    std::string_view ahead = rest;
    const std::optional<char32_t> second = take_code_unit(ahead, escape);
    if (!second || !utf8::is_low_surrogate(*second)) return first;
    rest = ahead;
    return utf8::join_surrogates(*first, *second);
  }

  // Returns nothing if no escape starts here. A doubled escape character stands for itself.
  std::optional<char32_t> take_code_unit(std::string_view& rest, char escape) const {
    if (!rest.starts_with(escape) || rest.substr(1).starts_with(escape)) return std::nullopt;
    const bool is_long = rest.substr(1).starts_with('+');
    rest.remove_prefix(is_long ? 2 : 1);
    return take_hexadecimal(rest, is_long ? 6 : 4);
  }

  std::string_view text_;
  std::size_t at_;
  std::size_t begin_ = 0;
};

std::string familiar_hint(const Token& token) {
  if (token.is("&&") || token.is("&")) return "did you mean AND?";
  if (token.is("|")) return "did you mean OR?";
  if (token.is("!")) return "did you mean NOT?";
  if (token.is("~")) return "to match a pattern, use LIKE or REGEXP(text, regex)";
  if (token.is("^")) return "did you mean POWER(base, exponent)?";
  if (token.is("?")) return "to choose a value, use IF(condition, a, b)";
  if (token.is("\\")) return "a quote inside a string is written twice: 'it''s'";
  for (const std::string_view quote : kCurlyQuotes) {
    if (token.is(quote)) return "use a straight quote: '";
  }
  return {};
}

std::string_view take_word(std::string_view& phrase) {
  const std::string_view word = phrase.substr(0, phrase.find(' '));
  phrase.remove_prefix(std::min(word.size() + 1, phrase.size()));
  return word;
}

}  // namespace

bool Token::is(std::string_view spelling) const {
  return (kind == Kind::kWord || kind == Kind::kSymbol) && equals_ignoring_case(text, spelling);
}

std::optional<std::int64_t> Token::integer() const {
  return kind == Kind::kNumber ? parse_integer(text) : std::nullopt;
}

Token lex(std::string_view text, std::size_t offset) { return Lexer{text, offset}.token(); }

Token Tokens::take() {
  end_ = current_.span.end;
  return std::exchange(current_, next());
}

bool Tokens::at(std::string_view phrase) const {
  if (!current_.is(take_word(phrase))) return false;
  for (std::size_t offset = current_.span.end; !phrase.empty();) {
    const Token token = lex(text_, offset);
    if (!token.is(take_word(phrase))) return false;
    offset = token.span.end;
  }
  return true;
}

bool Tokens::accept(std::string_view phrase) {
  if (!at(phrase)) return false;
  while (!take_word(phrase).empty()) take();
  return true;
}

void Tokens::expect(std::string_view phrase) {
  if (!accept(phrase)) fail(phrase.size() == 1 ? fmt::format("'{}'", phrase) : std::string{phrase});
}

int Tokens::expect_integer(int least, int most) {
  const std::optional<std::int64_t> number = current_.integer();
  if (!number || *number < least || *number > most) fail(fmt::format("a number from {} to {}", least, most));
  take();
  return static_cast<int>(*number);
}

std::optional<std::string> Tokens::did_you_mean(std::span<const std::string> words) const {
  const std::optional<std::string> near = nearest(current_.text, words);
  if (!near) return std::nullopt;
  return fmt::format("did you mean {}?", *near);
}

void Tokens::fail(std::string_view wanted, std::string hint) const {
  if (current_.kind == Token::Kind::kEnd) {
    throw Diagnostic{current_.span, fmt::format("expected {}, but the text ends", wanted), std::move(hint)};
  }
  if (std::string familiar = familiar_hint(current_); !familiar.empty()) hint = std::move(familiar);
  std::string found = excerpt(text_of(current_.span), 40);
  if (current_.kind == Token::Kind::kSymbol) found = fmt::format("'{}'", found);
  throw Diagnostic{current_.span, fmt::format("expected {}, but found {}", wanted, found), std::move(hint)};
}

}  // namespace ep::sql
