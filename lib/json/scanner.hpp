// The fast JSON reader: recursive descent that crosses each string in one jump, by a bit mask of the next 64
// bytes. It checks the grammar but explains nothing; tests/unit/json compares it with validate.cpp.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <string_view>

#include "base/text.hpp"
#include "json/simd.hpp"

namespace ep::json {

// Each method takes the position of a token's first byte and returns the one after its last, or null if the
// text is malformed. The text ends with a bracket, which stops every loop, so few steps need a bounds check.
class Scanner {
 public:
  static bool can_read(std::string_view text) { return text.ends_with('}') || text.ends_with(']'); }

  Scanner(std::string_view text, std::size_t max_depth)
      : begin_(text.data()), end_(text.data() + text.size()), levels_left_(max_depth) {
    load_window(begin_);
  }

  // Never returns the end of the text, since a value is always followed by something.
  [[gnu::always_inline]] const char* value(const char* at) {
    if (*at == '"') return string(at);
    if (is_digit(*at) || *at == '-') return number(at);
    return other_value(at);
  }

  [[gnu::always_inline]] const char* string(const char* at) {
    const char* const stop = next_stop(at + 1);
    return *stop == '"' ? stop + 1 : rest_of_string(stop);
  }

  // Calls `read_value(key, at)` for each member, which returns as value() does. The key is raw.
  template <typename ReadValue>
  [[gnu::always_inline]] const char* object(const char* at, ReadValue&& read_value) {
    return items(at, '}', [&](const char* key) __attribute__((always_inline)) -> const char* {
      const char* const key_end = *key == '"' ? string(key) : nullptr;
      if (key_end == nullptr) return nullptr;
      const char* colon = key_end;
      if (*colon != ':' && *(colon = skip_space(colon)) != ':') return nullptr;
      return read_value(std::string_view{key, key_end}, skip_space(colon + 1));
    });
  }

  [[gnu::always_inline]] static const char* skip_space(const char* at) {
    if (static_cast<unsigned char>(*at) > ' ') [[likely]] {
      return at;
    }
    while (is_space(*at)) ++at;
    return at;
  }

  // For a container inside the text, which cannot be the one that the last bracket closes.
  const char* inner(const char* after) const { return after == end_ ? nullptr : after; }

  // Whether the string that was read last, starting at `at`, has an escape.
  bool has_escape(const char* at) const { return last_escape_ > at; }
  // Whether all strings so far are ASCII. If not, their UTF-8 is still to be checked.
  bool only_ascii() const { return only_ascii_; }

 private:
  template <typename ReadItem>
  [[gnu::always_inline]] const char* items(const char* at, char closing, ReadItem&& read_item) {
    if (levels_left_ == 0) return nullptr;
    at = skip_space(at + 1);
    if (*at == closing) return at + 1;
    --levels_left_;
    while (true) {
      at = read_item(at);
      if (at == nullptr) return nullptr;
      if (*at != ',' && *(at = skip_space(at)) != ',') break;
      at = skip_space(at + 1);
    }
    ++levels_left_;
    return *at == closing ? at + 1 : nullptr;
  }

  const char* other_value(const char* at);
  const char* rest_of_string(const char* stop);

  [[gnu::always_inline]] static const char* digits(const char* at) {
    if (!is_digit(*at)) return nullptr;
    while (is_digit(*++at)) {
    }
    return at;
  }

  [[gnu::always_inline]] static const char* number(const char* at) {
    if (*at == '-') ++at;
    at = *at == '0' ? at + 1 : digits(at);
    if (at != nullptr && *at == '.') at = digits(at + 1);
    if (at == nullptr || (*at | 0x20) != 'e') return at;
    return digits(at[1] == '+' || at[1] == '-' ? at + 2 : at + 1);
  }

  // The first quote, backslash or control character from `at` on, or the text's last byte if there is none.
  [[gnu::always_inline]] const char* next_stop(const char* at) {
    const auto offset = static_cast<std::size_t>(at - window_);
    if (offset < simd::kWindow) [[likely]] {
      if (const std::uint64_t ahead = stops_ >> offset; ahead != 0) [[likely]] {
        return at + std::countr_zero(ahead);
      }
    }
    return next_stop_beyond_window(at);
  }

  const char* next_stop_beyond_window(const char* at);
  void load_window(const char* at);

  const char* begin_;
  const char* end_;
  const char* window_ = nullptr;
  std::uint64_t stops_ = 0;
  const char* last_escape_ = begin_;
  std::size_t levels_left_;
  bool only_ascii_ = true;
};

// Near the end the window slides back rather than reach past it, so the text needs no padding.
inline void Scanner::load_window(const char* at) {
  simd::Window window;
  if (end_ - begin_ >= simd::kWindow) [[likely]] {
    window_ = std::min(at, end_ - simd::kWindow);
    window = simd::classify(window_);
  } else {
    std::array<char, simd::kWindow> padded;
    padded.fill(' ');
    std::memcpy(padded.data(), begin_, static_cast<std::size_t>(end_ - begin_));
    window_ = begin_;
    window = simd::classify(padded.data());
  }
  stops_ = window.stops;
  only_ascii_ &= window.ascii;
}

}  // namespace ep::json
