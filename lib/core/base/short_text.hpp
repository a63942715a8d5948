// Names and keys are mostly a few bytes long. For those, calling memchr() or memcmp() costs more than the
// work.
#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace ep {

// Times a byte, this is that byte in all eight places of a word.
inline constexpr std::uint64_t kEachByte = 0x0101'0101'0101'0101;

// Every byte of a text of 1 to 16, in two words, by loads that overlap. Some bytes are there twice, and none
// from outside the text.
struct ShortText {
  static bool fits(std::string_view text) { return text.size() - 1 < 16; }

  [[gnu::always_inline]] explicit ShortText(std::string_view text) {
    const std::size_t size = text.size();
    const auto byte = [&](std::size_t at) { return std::uint64_t{static_cast<unsigned char>(text[at])}; };
    const auto quarter = [&](std::size_t at) {
      std::uint32_t bytes = 0;
      std::memcpy(&bytes, &text[at], sizeof bytes);
      return std::uint64_t{bytes};
    };
    if (size < 4) {
      front = back = byte(0) | byte(size / 2) << 8 | byte(size - 1) << 16;
    } else {
      const std::size_t step = size / 8 * 4;
      front = quarter(0) | quarter(step) << 32;
      back = quarter(size - 4) | quarter(size - 4 - step) << 32;
    }
  }
  bool operator==(const ShortText&) const = default;

  std::uint64_t front;
  std::uint64_t back;
};

[[gnu::always_inline]] inline bool is_same_text(std::string_view a, std::string_view b) {
  return a.size() == b.size() && (ShortText::fits(a) ? ShortText{a} == ShortText{b} : a == b);
}

// As target = text, which must not lie in it. Quicker if, as with most ids, the size stays the same.
inline void overwrite(std::string& target, std::string_view text) {
  if (target.size() != text.size()) target.resize(text.size());
  text.copy(target.data(), text.size());
}

[[gnu::always_inline]] inline bool has_backslash(std::string_view text) {
  if (!ShortText::fits(text)) return text.find('\\') != std::string_view::npos;
  const auto zeros = [](std::uint64_t word) { return (word - kEachByte) & ~word & 0x80 * kEachByte; };
  const ShortText words{text};
  return (zeros(words.front ^ '\\' * kEachByte) | zeros(words.back ^ '\\' * kEachByte)) != 0;
}

}  // namespace ep
