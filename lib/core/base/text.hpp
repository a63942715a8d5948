// Small operations on text that ignore the locale, and the wording of messages.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace ep {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
constexpr bool is_name_part(char c) { return is_letter(c) || is_digit(c) || c == '_'; }
constexpr bool is_space(char c) { return c == ' ' || c == '\t' || c == '\n' || c == '\r'; }
constexpr char to_lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + ('a' - 'A')) : c; }
constexpr char to_upper(char c) { return c >= 'a' && c <= 'z' ? static_cast<char>(c - ('a' - 'A')) : c; }

// 0 to 15, or -1 for a character that is no hexadecimal digit.
constexpr int hex_value(char c) {
  if (is_digit(c)) return c - '0';
  return to_lower(c) >= 'a' && to_lower(c) <= 'f' ? to_lower(c) - 'a' + 10 : -1;
}

constexpr std::string_view trim(std::string_view text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

// Whether `part` is a view of some of the same memory as `whole`.
inline bool lies_within(std::string_view part, std::string_view whole) {
  return std::less_equal{}(whole.begin(), part.begin()) && std::less_equal{}(part.end(), whole.end());
}

// These three know ASCII letters only.
std::string to_lower(std::string_view text);
std::string to_upper(std::string_view text);
bool equals_ignoring_case(std::string_view a, std::string_view b);

// The whole of `text` as a decimal integer, with an optional minus sign.
std::optional<std::int64_t> parse_integer(std::string_view text);

// Text that is safe on a terminal: control characters and invalid bytes become escapes, such as \n and \x1b.
std::string printable(std::string_view text);

// printable(), cut after `limit` characters with "...". For quoting data in a message.
std::string excerpt(std::string_view text, std::size_t limit = 80);

// "1 event", "2 events".
std::string count_of(std::uint64_t count, std::string_view noun);

// For text that spells a number. A short hash may well be 1234e56, whereas programs give an exponent a sign,
// or its digits a point.
inline bool may_be_hash(std::string_view number) {
  const std::size_t end = number.find_first_not_of("0123456789");
  return end != std::string_view::npos && end + 1 < number.size() && to_lower(number[end]) == 'e' &&
         is_digit(number[end + 1]);
}

// Whether two names differ only in case, or by one slip of the finger that is not in a number.
bool is_slip_for(std::string_view name, std::string_view other);

// The candidate that `name` is most probably a misspelling of, if any is close.
std::optional<std::string> nearest(std::string_view name, std::span<const std::string> candidates);

// Whether `text` starts as `shape` does, in which 9 stands for any digit and A for any letter.
constexpr bool starts_like(std::string_view text, std::string_view shape) {
  return text.size() >= shape.size() &&
         std::equal(shape.begin(), shape.end(), text.begin(), [](char kind, char c) {
           return kind == '9' ? is_digit(c) : kind == 'A' ? is_letter(c) : kind == c;
         });
}

}  // namespace ep
