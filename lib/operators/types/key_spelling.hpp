// From the bytes of a key back to JSON. The bytes do not tell 42 from "42", so a result that is to show a key
// as its event did needs a little more, which nearly always fits in a number.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/base/buffer.hpp"

namespace ep::types {

// Has a bit for each part of a key that is written as a number rather than as a string.
using NumberParts = std::uint16_t;

// Returns the bytes of a key of `parts` parts that is written as `spelling`.
std::string key_of(std::string_view spelling, std::size_t parts);

// Appends `null` for a key without parts, and an array for a composite one.
void append_spelling(Buffer& out, std::string_view key, NumberParts numbers);

// The `numbers` with which append_spelling() gives `spelling`. There are none for 7.0, for example.
std::optional<NumberParts> find_number_parts(std::string_view key, std::string_view spelling);

// For a message: an excerpt, in which a part that looks like a number has no quotes.
std::string show_key(std::string_view key);

}  // namespace ep::types
