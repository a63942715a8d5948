#include "core/base/utf8.hpp"

#include <simdjson.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <cstdint>

namespace ep::utf8 {

bool is_valid(std::string_view text) {
  return text.empty() || simdjson::validate_utf8(text.data(), text.size());
}

bool is_ascii(std::string_view text) {
  unsigned char bits = 0;
  for (const char byte : text) bits |= static_cast<unsigned char>(byte);
  return bits < 0x80;
}

bool is_text(std::string_view bytes) {
  if (std::ranges::all_of(bytes, [](char c) { return c >= ' ' && c <= '~'; })) return true;
  const auto is_control = [](unsigned char c) {
    return c < ' ' ? c != '\t' && c != '\n' && c != '\r' : c == 0x7F;
  };
  return std::ranges::none_of(bytes, is_control) && is_valid(bytes);
}

std::size_t length(std::string_view text) {
  return text.size() - static_cast<std::size_t>(std::count_if(text.begin(), text.end(), is_continuation));
}

std::size_t offset_of(std::string_view text, std::size_t index) {
  for (std::size_t offset = 0; offset < text.size(); ++offset) {
    if (!is_continuation(text[offset]) && index-- == 0) return offset;
  }
  return text.size();
}

char32_t next(std::string_view text, std::size_t& offset) {
  if (offset >= text.size()) return kReplacement;
  const auto* const bytes = reinterpret_cast<const std::uint8_t*>(&text[offset]);
  std::size_t size = 0;
  UChar32 code_point = 0;
  U8_NEXT(bytes, size, text.size() - offset, code_point);  // NOLINT(bugprone-inc-dec-in-conditions)
  offset += code_point < 0 ? 1 : size;
  return code_point < 0 ? kReplacement : static_cast<char32_t>(code_point);
}

void append(Buffer& out, char32_t code_point) {
  if (U_IS_SURROGATE(code_point) || code_point > 0x10FFFF) code_point = kReplacement;
  auto* const bytes = reinterpret_cast<std::uint8_t*>(out.room(U8_MAX_LENGTH));
  std::size_t size = 0;
  U8_APPEND_UNSAFE(bytes, size, code_point);
  out.commit(size);
}

}  // namespace ep::utf8
