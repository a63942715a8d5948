// Builds the JSON object of one row or line from pieces of text.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/base/buffer.hpp"
#include "core/base/text.hpp"

namespace ep::formats {

// Whether all of `text` is a number as JSON writes one. "007", "+1" and ".5" are not.
inline bool is_json_number(std::string_view text) {
  const char* at = text.data();
  const char* const end = at + text.size();
  const auto accept = [&](char c) {
    const bool is_there = at != end && *at == c;
    if (is_there) ++at;
    return is_there;
  };
  const auto accept_digits = [&] {
    const char* const first = at;
    while (at != end && is_digit(*at)) ++at;
    return at != first;
  };
  accept('-');
  if (!accept('0') && !accept_digits()) return false;
  if (at == end) return true;
  if (accept('.') && !accept_digits()) return false;
  if (accept('e') || accept('E')) {
    if (!accept('+')) accept('-');
    if (!accept_digits()) return false;
  }
  return at == end;
}

inline bool is_number_text(std::string_view text) { return !may_be_hash(text) && is_json_number(text); }

// Returns "true", "false" or nothing. Spreadsheets write TRUE, and Python writes True.
inline std::string_view boolean_of(std::string_view cell) {
  // The first letter rules out most words, and is easier to predict than their length.
  const int initial = cell.empty() ? 0 : cell.front() | ('a' - 'A');
  if (initial == 't' && (cell == "true" || cell == "TRUE" || cell == "True")) return "true";
  if (initial == 'f' && (cell == "false" || cell == "FALSE" || cell == "False")) return "false";
  return {};
}

// The JSON of a cell that is no string: a number, true, false, or null for an empty one. Otherwise nothing.
inline std::string_view literal_of(std::string_view cell) {
  if (cell.empty()) return "null";
  if (cell.front() <= '9') return is_number_text(cell) ? cell : std::string_view{};
  return boolean_of(cell);
}

// Whether `text` is ASCII without control characters and backslashes, so that only its quotes would need
// escapes.
bool is_plain_ascii(std::string_view text);

// What precedes the value of a member: `,"name":`.
std::string key_for(std::string_view name);

// Each thread needs its own.
class ObjectWriter {
 public:
  void begin() { json_.clear(); }
  // The result dies at the next begin().
  std::string_view finish() {
    if (json_.empty()) json_.push_back('{');
    json_.data()[0] = '{';
    json_.push_back('}');
    return json_.view();
  }

  // In these, `key` is what key_for() gives, or empty if the key has been written.
  void add_json(std::string_view key, std::string_view json) {
    json_.append(key);
    json_.append(json);
  }
  // A byte that is not UTF-8 becomes U+FFFD, and is counted.
  void add_string(std::string_view key, std::string_view text);
  // For text that is known to need no escapes.
  void add_plain_string(std::string_view key, std::string_view text) {
    const std::size_t size = key.size() + text.size() + 2;
    // GCC 12 compiles std::ranges::copy() from a string_view to a loop, and std::copy() to memmove().
    char* at = std::copy(key.begin(), key.end(), json_.room(size));
    *at++ = '"';
    *std::copy(text.begin(), text.end(), at) = '"';
    json_.commit(size);
  }
  // Writes null for empty text.
  void add_optional_string(std::string_view key, std::string_view text) {
    text.empty() ? add_json(key, "null") : add_string(key, text);
  }
  // Writes what literal_of() gives, or else a string.
  void add_cell(std::string_view key, std::string_view cell) {
    const std::string_view literal = literal_of(cell);
    literal.empty() ? add_string(key, cell) : add_json(key, literal);
  }
  // Writes the key for a name that is not known beforehand.
  void add_key(std::string_view name) {
    add_string(",", name);
    json_.push_back(':');
  }

  // Returns `text` with U+FFFD for each byte that is not UTF-8. The result dies at the next call.
  std::string_view repaired(std::string_view text);
  // Undoes \xNN, and the escapes whose letters are in `letters`, such as n for \n. Text that would not be
  // UTF-8 is left as it was written. The result dies when scratch() is next used.
  std::string_view unescaped(std::string_view text, std::string_view letters);

  Buffer& json() { return json_; }
  // Empty space for a converter's own use.
  Buffer& scratch() {
    scratch_.clear();
    return scratch_;
  }
  // Space for Converter::Result::values.
  std::span<std::string_view> values(std::size_t count) {
    values_.resize(count);
    return values_;
  }
  // A copy of `record`, followed by `padding` times `filler`. It dies at the next call, and at repaired().
  const char* padded(std::string_view record, char filler, std::size_t padding) {
    copy_.clear();
    char* const copy = copy_.room(record.size() + padding);
    std::memset(copy + record.copy(copy, record.size()), filler, padding);
    return copy;
  }

  // Returns how many bytes have been replaced since the last call.
  std::uint64_t take_invalid_bytes() { return std::exchange(invalid_bytes_, 0); }

 private:
  Buffer json_;
  Buffer scratch_;
  Buffer copy_;
  std::vector<std::string_view> values_;
  std::uint64_t invalid_bytes_ = 0;
};

}  // namespace ep::formats
