#include "core/base/utf8.hpp"

#include <simdjson.h>

#include <algorithm>
#include <array>

namespace ep::utf8 {
namespace {

bool is_scalar(char32_t code_point) {
  return code_point < 0xD800 || (code_point > 0xDFFF && code_point <= 0x10FFFF);
}

// The least code point that needs 1, 2, 3 and 4 bytes.
constexpr std::array<char32_t, 4> kLeast{0, 0x80, 0x800, 0x10000};

}  // namespace

bool is_valid(std::string_view text) {
  return text.empty() || simdjson::validate_utf8(text.data(), text.size());
}

bool is_ascii(std::string_view text) {
  unsigned char bits = 0;
  for (const char byte : text) bits |= static_cast<unsigned char>(byte);
  return bits < 0x80;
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
  const auto lead = static_cast<unsigned char>(text[offset++]);
  if (lead < 0x80) return lead;
  if (lead < 0xC0 || lead >= 0xF8) return kReplacement;

  const std::size_t more = lead >= 0xF0 ? 3 : lead >= 0xE0 ? 2 : 1;
  if (text.size() - offset < more) return kReplacement;
  char32_t code_point = lead & (0x3FU >> more);
  for (const char byte : text.substr(offset, more)) {
    if (!is_continuation(byte)) return kReplacement;
    code_point = code_point << 6 | (static_cast<unsigned char>(byte) & 0x3FU);
  }
  if (code_point < kLeast[more] || !is_scalar(code_point)) return kReplacement;
  offset += more;
  return code_point;
}

void append(Buffer& out, char32_t code_point) {
  if (code_point < 0x80) {
    out.push_back(static_cast<char>(code_point));
    return;
  }
  if (!is_scalar(code_point)) code_point = kReplacement;
  int more = code_point >= kLeast[3] ? 3 : code_point >= kLeast[2] ? 2 : 1;
  out.push_back(static_cast<char>(0xFF80U >> more | code_point >> (6 * more)));
  while (more-- > 0) out.push_back(static_cast<char>(0x80U | (code_point >> (6 * more) & 0x3FU)));
}

}  // namespace ep::utf8
