#include "connect/formats/object_writer.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <optional>

#include "core/base/simd.hpp"
#include "core/base/utf8.hpp"
#include "core/json/text.hpp"

namespace ep::formats {
namespace {

// Looks for control characters, backslashes, bytes beyond ASCII and `other`, 16 bytes at a time.
bool has_no_special(std::string_view text, signed char other) {
  using Bytes = signed char __attribute__((vector_size(16)));
  const auto is_special = [other](auto bytes) { return (bytes < ' ') | (bytes == other) | (bytes == '\\'); };
  if (text.size() < sizeof(Bytes))
    return std::ranges::none_of(text, [&](signed char c) { return is_special(c) != 0; });
  auto found = is_special(simd::load<Bytes>(&text[text.size() - sizeof(Bytes)]));
  for (std::size_t at = 0; at + sizeof(Bytes) < text.size(); at += sizeof(Bytes)) {
    found |= is_special(simd::load<Bytes>(&text[at]));
  }
  const auto words = std::bit_cast<std::array<std::uint64_t, 2>>(found);
  return (words[0] | words[1]) == 0;
}

std::uint64_t count_invalid_bytes(std::string_view text) {
  if (utf8::is_valid(text)) return 0;
  std::uint64_t count = 0;
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t begin = at;
    if (utf8::next(text, at) == utf8::kReplacement && at == begin + 1) ++count;
  }
  return count;
}

// Takes `digits` hexadecimal digits that follow a backslash and a letter.
std::optional<char32_t> take_hex(std::string_view& escape, std::size_t digits) {
  if (escape.size() < 2 + digits) return std::nullopt;
  std::uint32_t value = 0;
  const char* const end = escape.data() + 2 + digits;
  if (std::from_chars(escape.data() + 2, end, value, 16).ptr != end) return std::nullopt;
  escape.remove_prefix(2 + digits);
  return value;
}

// `rest` starts with a backslash.
void take_escape(std::string_view& rest, std::string_view letters, Buffer& out) {
  const char letter = rest.size() > 1 ? rest[1] : 'x';
  const bool is_known = letters.find(letter) != std::string_view::npos;
  if (const auto byte = letter == 'x' ? take_hex(rest, 2) : std::nullopt) {
    out.push_back(static_cast<char>(*byte));
  } else if (const auto code_point = is_known && letter == 'u' ? take_hex(rest, 4) : std::nullopt) {
    utf8::append(out, *code_point);
  } else if (is_known && letter != 'u') {
    const std::size_t control = std::string_view{"nrt"}.find(letter);
    out.push_back(control == std::string_view::npos ? letter : "\n\r\t"[control]);
    rest.remove_prefix(2);
  } else {
    out.push_back('\\');
    rest.remove_prefix(1);
  }
}

}  // namespace

std::string key_for(std::string_view name) { return "," + json::quote(name) + ":"; }

bool is_plain_ascii(std::string_view text) { return has_no_special(text, '\\'); }

[[gnu::noinline, gnu::flatten]] void ObjectWriter::add_string(std::string_view key, std::string_view text) {
  if (has_no_special(text, '"')) return add_plain_string(key, text);
  invalid_bytes_ += count_invalid_bytes(text);
  json_.append(key);
  json::append_quoted(json_, text);
}

std::string_view ObjectWriter::repaired(std::string_view text) {
  const std::uint64_t count = count_invalid_bytes(text);
  if (count == 0) return text;
  invalid_bytes_ += count;
  copy_.clear();
  for (std::size_t at = 0; at < text.size();) utf8::append(copy_, utf8::next(text, at));
  return copy_.view();
}

[[gnu::noinline]] std::string_view ObjectWriter::unescaped(std::string_view text, std::string_view letters) {
  if (text.find('\\') == std::string_view::npos) return text;
  Buffer& out = scratch();
  std::string_view rest = text;
  for (std::size_t at = 0; (at = rest.find('\\')) != std::string_view::npos;) {
    out.append(rest.substr(0, at));
    rest.remove_prefix(at);
    take_escape(rest, letters, out);
  }
  out.append(rest);
  return utf8::is_valid(out.view()) ? out.view() : text;
}

}  // namespace ep::formats
