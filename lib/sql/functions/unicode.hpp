// What string functions need to know about Unicode, which ICU supplies.
#pragma once

#include <memory>
#include <string_view>

#include "core/base/buffer.hpp"
#include "sql/value/arena.hpp"

struct UConverter;

namespace ep::functions::unicode {

// Full case mapping, for no language in particular: "ß" becomes "SS". Results lie in `arena`.
std::string_view to_upper(std::string_view text, Arena& arena);
std::string_view to_lower(std::string_view text, Arena& arena);
// Appends `text` in a form that is the same for either case, with as many characters.
void append_folded(Buffer& out, std::string_view text);

bool is_letter(char32_t code_point);
bool is_digit(char32_t code_point);

// `bytes` with U+FFFD for whatever is not UTF-8.
std::string_view repair(std::string_view bytes, Arena& arena);

// A character set. What it cannot encode becomes "?", and what it cannot decode U+FFFD.
class Charset {
 public:
  // Throws RecordError for an unknown name.
  static Charset named(std::string_view name);

  std::string_view encode(std::string_view text, Arena& arena);
  std::string_view decode(std::string_view bytes, Arena& arena);

 private:
  explicit Charset(UConverter* converter);

  std::unique_ptr<UConverter, void (*)(UConverter*)> converter_;
};

}  // namespace ep::functions::unicode
