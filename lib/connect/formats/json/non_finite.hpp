// Python, JavaScript and others write NaN and Infinity as bare words, which JSON does not allow.
#pragma once

#include <string_view>

#include "core/base/buffer.hpp"

namespace ep::formats {

// Replaces the content of `out` by `text` with NaN, Infinity and -Infinity in quotes, as expressions spell
// them. Returns false if `text` has none of them as a value.
bool quote_non_finite_numbers(std::string_view text, Buffer& out);

}  // namespace ep::formats
