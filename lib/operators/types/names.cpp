#include "operators/types/names.hpp"

#include <algorithm>

#include "core/base/diagnostic.hpp"

namespace ep::types {

// A quote is written twice to stand for itself.
std::string read_quoted_name(std::string_view text, std::size_t& offset) {
  const std::size_t begin = offset;
  const char quote = text[begin];
  std::string name;
  for (++offset; offset < text.size(); name += text[offset++]) {
    if (text[offset] != quote) continue;
    ++offset;
    if (offset == text.size() || text[offset] != quote) return name;
  }
  throw Diagnostic{{begin, text.size()}, "this name is never closed", std::string{"end it with "} + quote};
}

std::string unquoted_name(std::string_view text) {
  if (text.empty() || !is_quote(text.front())) return std::string{text};
  std::size_t end = 0;
  const std::string name = diagnosing("name", text, [&] { return read_quoted_name(text, end); });
  return end == text.size() ? name : std::string{text};
}

std::string quote_name(std::string_view name) {
  std::string quoted = "\"";
  for (const char c : printable(name)) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

std::string spell_name(std::string_view name) {
  const bool plain = !name.empty() && !is_digit(name.front()) && std::ranges::all_of(name, is_word_character);
  return plain ? printable(name) : quote_name(name);
}

}  // namespace ep::types
