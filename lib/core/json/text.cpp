#include "core/json/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstring>
#include <utility>

#include "core/base/error.hpp"
#include "core/base/simd.hpp"
#include "core/base/text.hpp"
#include "core/base/utf8.hpp"

namespace ep::json {
namespace {

constexpr std::string_view kEscapeLetters = "\"\\/bfnrt";
constexpr std::string_view kEscapedBytes = "\"\\/\b\f\n\r\t";
constexpr std::size_t kLongestNumber = 32;

// Whether a byte is ASCII that stands for itself in a string.
constexpr auto kIsPlain = [] {
  std::array<bool, 256> table{};
  for (std::size_t byte = 0x20; byte < 0x80; ++byte) table[byte] = byte != '"' && byte != '\\';
  return table;
}();

[[noreturn]] void throw_bad_escape(std::string_view text) {
  throw RecordError{fmt::format("invalid escape in a JSON string: {}", excerpt(text, 6))};
}

// Reads `\uXXXX` from the front of `rest`.
char32_t take_code_unit(std::string_view& rest) {
  if (rest.size() < 6) throw_bad_escape(rest);
  char32_t unit = 0;
  for (const char digit : rest.substr(2, 4)) {
    if (hex_value(digit) < 0) throw_bad_escape(rest);
    unit = unit << 4 | static_cast<char32_t>(hex_value(digit));
  }
  rest.remove_prefix(6);
  return unit;
}

char32_t take_code_point(std::string_view& rest) {
  const char32_t high = take_code_unit(rest);
  if (!utf8::is_high_surrogate(high) || !rest.starts_with("\\u")) return high;
  std::string_view after = rest;
  const char32_t low = take_code_unit(after);
  if (!utf8::is_low_surrogate(low)) return high;
  rest = after;
  return utf8::join_surrogates(high, low);
}

// `rest` starts with a backslash.
void take_escape(std::string_view& rest, Buffer& out) {
  if (rest.starts_with("\\u")) return utf8::append(out, take_code_point(rest));
  const std::size_t known = rest.size() < 2 ? std::string_view::npos : kEscapeLetters.find(rest[1]);
  if (known == std::string_view::npos) throw_bad_escape(rest);
  out.push_back(kEscapedBytes[known]);
  rest.remove_prefix(2);
}

constexpr std::size_t kHalfWindow = kWindow / 2;
constexpr std::size_t kReach = kWindow + kHalfWindow;  // How many bytes take_window() may read and write.

// Takes up to a window of `rest`, as far as its only escapes are quotes. JSON inside a string has one of
// those every few bytes.
void take_window(std::string_view& rest, Buffer& out) {
  const simd::Portable bytes{rest.data()};
  const Mask backslashes = bytes.equal('\\');
  const Mask others = backslashes & ~(bytes.equal('"') >> 1);
  const std::size_t size = std::min<std::size_t>(rest.size(), others == 0 ? kWindow : first_bit(others));
  char* const begin = out.room(kReach);
  char* to = begin;
  const auto copy = [&to, from = rest.data()](std::size_t first, std::size_t end) {
    std::memcpy(to, from + first, kHalfWindow);
    if (end - first > kHalfWindow) std::memcpy(to + kHalfWindow, from + first + kHalfWindow, kHalfWindow);
    to += end - first;
  };
  std::size_t copied = 0;
  for (Mask left = backslashes & (lowest_bit(others) - 1); left != 0; left &= left - 1) {
    copy(std::exchange(copied, first_bit(left) + 1), first_bit(left));
  }
  copy(copied, size);
  out.commit(static_cast<std::size_t>(to - begin));
  rest.remove_prefix(size);
}

void append_escape(Buffer& out, char byte) {
  out.push_back('\\');
  if (const std::size_t known = kEscapedBytes.find(byte); known != std::string_view::npos) {
    out.push_back(kEscapeLetters[known]);
  } else {
    out.append(byte < 0x10 ? "u000" : "u001");
    out.push_back("0123456789abcdef"[byte & 0xF]);
  }
}

template <typename Float>
void append_floating(Buffer& out, Float number) {
  if (!std::isfinite(number)) {
    out.append(std::isnan(number) ? R"("NaN")" : number > 0 ? R"("Infinity")" : R"("-Infinity")");
    return;
  }
  // Where JavaScript and Python also switch to an exponent, more or less.
  const bool everyday = number == 0 || (std::abs(number) >= 1e-5 && std::abs(number) < 1e16);
  char* const begin = out.room(kLongestNumber);
  char* const end = std::to_chars(begin, begin + kLongestNumber, number,
                                  everyday ? std::chars_format::fixed : std::chars_format::scientific)
                        .ptr;
  out.commit(static_cast<std::size_t>(end - begin));
  if (everyday && number == std::trunc(number)) out.append(".0");
}

}  // namespace

std::string_view describe(Kind kind) {
  switch (kind) {
    case Kind::kMissing: return "missing";
    case Kind::kNull: return "null";
    case Kind::kBoolean: return "a boolean";
    case Kind::kNumber: return "a number";
    case Kind::kString: return "a string";
    case Kind::kArray: return "an array";
    case Kind::kObject: break;
  }
  return "an object";
}

void append_unescaped(Buffer& out, std::string_view escaped) {
  const auto take_while_longer = [&](std::size_t size) {
    while (escaped.size() > size) {
      take_window(escaped, out);
      if (escaped.starts_with('\\')) take_escape(escaped, out);
    }
  };
  take_while_longer(kReach);
  std::array<char, 2 * kReach> padded{};
  escaped = {padded.data(), escaped.copy(padded.data(), kReach)};
  take_while_longer(0);
}

std::string unquote(std::string_view raw) {
  Buffer scratch;
  return std::string{unquote(raw, scratch)};
}

void append_quoted(Buffer& out, std::string_view text) {
  out.push_back('"');
  for (std::size_t at = 0; at < text.size();) {
    // Most texts are short and plain, so they are copied as they are checked.
    char* const run = out.room(text.size() - at);
    const std::size_t begin = at;
    for (; at < text.size() && kIsPlain[static_cast<unsigned char>(text[at])]; ++at)
      run[at - begin] = text[at];
    out.commit(at - begin);
    if (at == text.size()) break;
    if (static_cast<unsigned char>(text[at]) < 0x80) {
      append_escape(out, text[at++]);
    } else {
      utf8::append(out, utf8::next(text, at));
    }
  }
  out.push_back('"');
}

std::string quote(std::string_view text) {
  Buffer out;
  append_quoted(out, text);
  return out.str();
}

void append_key(Buffer& out, std::string_view name) {
  if (!out.empty() && out.back() != '{') out.push_back(',');
  append_quoted(out, name);
  out.push_back(':');
}

void append_integer(Buffer& out, std::int64_t number) {
  char* const begin = out.room(kLongestNumber);
  out.commit(static_cast<std::size_t>(std::to_chars(begin, begin + kLongestNumber, number).ptr - begin));
}

void append_double(Buffer& out, double number) { append_floating(out, number); }

void append_float(Buffer& out, float number) { append_floating(out, number); }

void append_compact(Buffer& out, std::string_view text) {
  char* const begin = out.room(text.size());
  char* at = begin;
  bool in_string = false;
  bool escaped = false;
  for (const char c : text) {
    if (in_string || !is_space(c)) *at++ = c;
    if (c == '"' && !escaped) in_string = !in_string;
    escaped = c == '\\' && !escaped;
  }
  out.commit(static_cast<std::size_t>(at - begin));
}

}  // namespace ep::json
