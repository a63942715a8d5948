// JSON values as text. No tree is ever built: a *raw* value is a view of its bytes, quotes and brackets
// included, with no space around it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/base/buffer.hpp"

namespace ep::json {

enum class Kind { kMissing, kNull, kBoolean, kNumber, kString, kArray, kObject };

// Looks at the first byte only. An empty view stands for a missing property.
constexpr Kind kind_of(std::string_view raw) {
  if (raw.empty()) return Kind::kMissing;
  switch (raw.front()) {
    case '"': return Kind::kString;
    case '{': return Kind::kObject;
    case '[': return Kind::kArray;
    case 'n': return Kind::kNull;
    case 't':
    case 'f': return Kind::kBoolean;
    default: return Kind::kNumber;
  }
}

constexpr bool is_null_or_missing(std::string_view raw) { return raw.empty() || raw.front() == 'n'; }

// "a string", "an array": for messages.
std::string_view describe(Kind kind);

inline bool has_backslash(std::string_view text) { return text.find('\\') != std::string_view::npos; }

// Appends what stands between a string's quotes, with its escapes undone; the result is never longer. A lone
// surrogate becomes U+FFFD. Throws RecordError on a malformed escape.
void append_unescaped(Buffer& out, std::string_view escaped);

// The text of a raw string: a view into `raw` if it has no escapes, else into `scratch`, which is
// overwritten.
inline std::string_view unquote(std::string_view raw, Buffer& scratch) {
  if (raw.size() < 2) return {};
  const std::string_view inside{raw.data() + 1, raw.size() - 2};
  if (!has_backslash(inside)) return inside;
  scratch.clear();
  append_unescaped(scratch, inside);
  return scratch.view();
}
std::string unquote(std::string_view raw);

// Appends `text` as a JSON string. Bytes that are not UTF-8 become U+FFFD.
void append_quoted(Buffer& out, std::string_view text);
std::string quote(std::string_view text);

// Appends `"name":`, after a comma unless `out` ends with the object's opening brace.
void append_key(Buffer& out, std::string_view name);

void append_integer(Buffer& out, std::int64_t number);

// The shortest text that reads back as `number`, with ".0" on a whole one. JSON has no NaN or infinities, so
// they are the strings "NaN", "Infinity" and "-Infinity".
void append_double(Buffer& out, double number);
void append_float(Buffer& out, float number);

// Appends valid JSON without the space between its tokens.
void append_compact(Buffer& out, std::string_view text);

}  // namespace ep::json
