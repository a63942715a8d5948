// Tells the headers, key and value of a console consumer's record apart. Any of them may be binary, and hold
// tabs and line breaks. `columns` is a record without its labelled columns.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

namespace ep::formats {

bool may_be_headers(std::string_view column);
bool may_be_json(std::string_view value);
// Whether it starts as a message with a small id of a schema registry does.
bool has_prefix(std::string_view value);

// These return where the value starts. A binary key is a big-endian number, or names a schema.
std::size_t find_text_value(std::string_view columns);
std::optional<std::size_t> find_value_after_binary_key(std::string_view columns);

// Whether the columns so far stop in the middle of such a number.
bool ends_in_number_key(std::string_view columns);

// Whether the column before `value` is too long and too plain to be the start of a binary value.
bool is_after_text_key(std::string_view columns, std::size_t value);
// Whether what was taken for a key may as well be the start of a binary value that has a tab in it.
bool is_doubtful_key(std::string_view columns, std::size_t value);

}  // namespace ep::formats
