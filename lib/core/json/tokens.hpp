// The small tokens of JSON, read a byte at a time. The text must go on to a closing bracket, which stops
// every loop here, so none needs a bounds check.
#pragma once

#include <string_view>

#include "core/base/text.hpp"

namespace ep::json {

inline const char* skip_space(const char* at) {
  while (static_cast<unsigned char>(*at) <= ' ' && is_space(*at)) [[unlikely]] {
    ++at;
  }
  return at;
}

// Each returns the position after its token, or null if that is malformed.

inline const char* skip_digits(const char* at) {
  if (!is_digit(*at)) return nullptr;
  while (is_digit(*at)) ++at;
  return at;
}

inline const char* skip_fraction_and_exponent(const char* at) {
  if (*at == '.') at = skip_digits(at + 1);
  if (at == nullptr || (*at != 'e' && *at != 'E')) return at;
  return skip_digits(at[1] == '+' || at[1] == '-' ? at + 2 : at + 1);
}

inline const char* skip_word(const char* at, std::string_view word) {
  for (const char c : word) {
    if (*at++ != c) return nullptr;
  }
  return at;
}

// A number, true, false or null.
[[gnu::always_inline]] inline const char* skip_scalar(const char* at) {
  if (*at == 't') return skip_word(at, "true");
  if (*at == 'f') return skip_word(at, "false");
  if (*at == 'n') return skip_word(at, "null");
  if (*at == '-') ++at;
  at = *at == '0' ? at + 1 : skip_digits(at);
  return at == nullptr ? nullptr : skip_fraction_and_exponent(at);
}

// `at` is just after a backslash.
inline bool is_escape(const char* at) {
  switch (*at) {
    case 'u':
      return hex_value(at[1]) >= 0 && hex_value(at[2]) >= 0 && hex_value(at[3]) >= 0 && hex_value(at[4]) >= 0;
    case '"':
    case '\\':
    case '/':
    case 'b':
    case 'f':
    case 'n':
    case 'r':
    case 't': return true;
    default: return false;
  }
}

// The text from `begin` to `end`, which is a comma or a bracket, without space around it. Empty if it is
// plainly no value: a scalar is checked in full, and the others by their ends.
inline std::string_view value_between(const char* begin, const char* end) {
  begin = skip_space(begin);
  while (end > begin && static_cast<unsigned char>(end[-1]) <= ' ') --end;
  if (end <= begin) return {};
  const char first = *begin;
  const bool whole = first == '"'                   ? end[-1] == '"' && end - begin > 1
                     : first == '{' || first == '[' ? end[-1] == first + 2
                                                    : skip_scalar(begin) == end;
  return whole ? std::string_view{begin, end} : std::string_view{};
}

// From a key's opening quote to just after its closing one, which comes before `limit`.
inline const char* skip_key(const char* at, const char* limit) {
  if (*at != '"') return nullptr;
  for (++at; at < limit; at += *at == '\\' ? 2 : 1) {
    if (*at == '"') return at + 1;
  }
  return nullptr;
}

}  // namespace ep::json
