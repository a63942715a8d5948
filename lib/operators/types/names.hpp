// How the name of a type is written: as a plain word, or in quotes.
#pragma once

#include <string>
#include <string_view>

#include "core/base/text.hpp"

namespace ep::types {

constexpr bool is_quote(char c) { return c == '"' || c == '\'' || c == '`'; }

constexpr bool is_word_character(char c) { return is_name_part(c) || static_cast<unsigned char>(c) >= 0x80; }

// Reads the quoted name that begins at `offset`, and moves `offset` past it. Throws Diagnostic.
std::string read_quoted_name(std::string_view text, std::size_t& offset);

// Returns `text` without the quotes that it may have. Throws UsageError.
std::string unquoted_name(std::string_view text);

// For messages. The first always adds quotes, and the second only to a name that is not a plain word.
std::string quote_name(std::string_view name);
std::string spell_name(std::string_view name);

}  // namespace ep::types
