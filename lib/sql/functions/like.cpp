#include "sql/functions/like.hpp"

#include <fmt/format.h>

#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "sql/functions/text_support.hpp"
#include "sql/functions/unicode.hpp"

namespace ep::functions {
namespace {

struct Symbol {
  std::string_view character;
  bool escaped = false;

  bool is(std::string_view special) const { return !escaped && character == special; }
};

// Reads a pattern a character at a time. An escape must stand before itself or one of `specials`.
class SymbolReader {
 public:
  SymbolReader(std::string_view pattern, std::optional<std::string_view> escape, std::string_view specials)
      : rest_(pattern), escape_(escape), specials_(specials) {
    if (escape && utf8::length(*escape) != 1) {
      throw RecordError{fmt::format("the escape must be one character, not '{}'", excerpt(*escape))};
    }
  }

  bool at_end() const { return rest_.empty(); }

  // Lets an escape before any other character stand for itself.
  void tolerate_stray_escapes() { tolerant_ = true; }

  Symbol next() {
    const std::string_view character = take_character(rest_);
    if (character != escape_) return {character};
    if (!at_end() &&
        (rest_.starts_with(character) || specials_.find(rest_.front()) != std::string_view::npos)) {
      return {take_character(rest_), true};
    }
    if (tolerant_) return {character, true};
    throw RecordError{
        fmt::format("the escape {} must be followed by itself or one of {}", excerpt(character), specials_)};
  }

  bool accept(std::string_view text) {
    if (!equals_ignoring_case(rest_.substr(0, text.size()), text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }

 private:
  std::string_view rest_;
  std::optional<std::string_view> escape_;
  std::string_view specials_;
  bool tolerant_ = false;
};

void append_literal(std::string& regex, std::string_view character) {
  if (character.size() == 1 && !is_letter(character[0]) && !is_digit(character[0])) regex += '\\';
  regex += character;
}

// After the `[` of "[:ALPHA:]".
std::string_view read_named_class(SymbolReader& in) {
  if (in.accept(":ALPHA:]")) return "\\p{Alpha}";
  if (in.accept(":UPPER:]")) return "\\p{Upper}";
  if (in.accept(":LOWER:]")) return "\\p{Lower}";
  if (in.accept(":DIGIT:]")) return "\\d";
  if (in.accept(":ALNUM:]")) return "\\p{Alnum}";
  if (in.accept(":SPACE:]")) return " ";
  if (in.accept(":WHITESPACE:]")) return "\\s";
  throw RecordError{"a [ inside brackets must begin a class such as [:ALPHA:]"};
}

}  // namespace

LikePattern::LikePattern(std::string_view pattern, std::optional<std::string_view> escape, Case letter_case) {
  // Flink 2.1 takes a backslash for the escape, but only in a pattern that has an underscore.
  const bool implied = !escape && pattern.find('_') != std::string_view::npos;
  SymbolReader in{pattern, implied ? "\\" : escape, "%_"};
  if (implied) in.tolerate_stray_escapes();

  Buffer folded;
  pieces_.emplace_back();
  std::string regex = "(?s)";
  bool needs_regex = false;
  while (!in.at_end()) {
    const Symbol symbol = in.next();
    if (symbol.is("%")) {
      pieces_.emplace_back();
      regex += ".*";
    } else if (symbol.is("_")) {
      needs_regex = true;
      regex += '.';
    } else {
      folded.clear();
      if (letter_case == Case::kFolded) unicode::append_folded(folded, symbol.character);
      const std::string_view character = folded.empty() ? symbol.character : folded.view();
      pieces_.back() += character;
      append_literal(regex, character);
    }
  }
  if (needs_regex) regex_ = JavaRegex::compile(regex);
}

bool LikePattern::matches(std::string_view text) const {
  if (regex_) return regex_->matches_whole(text);
  if (pieces_.size() == 1) return text == pieces_.front();
  if (!text.starts_with(pieces_.front())) return false;
  text.remove_prefix(pieces_.front().size());
  for (const std::string& piece : std::span{pieces_}.subspan(1, pieces_.size() - 2)) {
    const std::size_t found = piece.empty() ? 0 : find_text(text, piece);
    if (found == std::string_view::npos) return false;
    text.remove_prefix(found + piece.size());
  }
  return text.ends_with(pieces_.back());
}

JavaRegex compile_similar(std::string_view pattern, std::optional<std::string_view> escape) {
  std::string regex;
  bool in_brackets = false;
  for (SymbolReader in{pattern, escape, "[]()|^-+*_%?{}"}; !in.at_end();) {
    const Symbol symbol = in.next();
    if (symbol.escaped || symbol.is("\\") || symbol.is("$") || symbol.is("&")) {
      append_literal(regex, symbol.character);
    } else if (in_brackets) {
      regex += symbol.is("[") ? read_named_class(in) : symbol.character;
      in_brackets = !symbol.is("]");
    } else if (symbol.is("%")) {
      regex += "(?s:.*)";
    } else {
      regex += symbol.is("_") ? "." : symbol.character;
      in_brackets = symbol.is("[");
    }
  }
  return JavaRegex::compile(regex);
}

}  // namespace ep::functions
