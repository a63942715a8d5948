// UTF-8 by code point. Every function is memory-safe on invalid text.
#pragma once

#include <cstddef>
#include <string_view>

#include "core/base/buffer.hpp"

namespace ep::utf8 {

inline constexpr char32_t kReplacement = 0xFFFD;
inline constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

inline bool is_continuation(char byte) { return (static_cast<unsigned char>(byte) & 0xC0) == 0x80; }

bool is_valid(std::string_view text);
bool is_ascii(std::string_view text);
// Whether bytes are UTF-8 without control characters other than white space.
bool is_text(std::string_view bytes);

// The number of code points.
std::size_t length(std::string_view text);

// The byte offset of code point `index`, counted from 0, or the size of a text that has fewer.
std::size_t offset_of(std::string_view text, std::size_t index);

// Reads the code point at `offset` and steps over it. An invalid byte reads as kReplacement.
char32_t next(std::string_view text, std::size_t& offset);

// A surrogate, or a number past U+10FFFF, is written as kReplacement.
void append(Buffer& out, char32_t code_point);

// The escapes of JSON and SQL write a code point beyond U+FFFF as a pair of UTF-16 surrogates.
constexpr bool is_high_surrogate(char32_t unit) { return unit >= 0xD800 && unit <= 0xDBFF; }
constexpr bool is_low_surrogate(char32_t unit) { return unit >= 0xDC00 && unit <= 0xDFFF; }
constexpr char32_t join_surrogates(char32_t high, char32_t low) {
  return 0x10000 + ((high - 0xD800) << 10) + (low - 0xDC00);
}

}  // namespace ep::utf8
