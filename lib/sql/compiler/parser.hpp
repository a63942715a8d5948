// From text to a tree.
#pragma once

#include <string_view>

#include "core/base/size.hpp"
#include "sql/compiler/syntax.hpp"

namespace ep::sql {

inline constexpr std::size_t kMaxExpressionBytes = 8 * kMiB;
// Parentheses, calls and prefix operators within each other.
inline constexpr std::size_t kMaxNesting = 256;
// The same, with a level for each operator of a chain such as a + b + c. AND, OR and lists are flat.
inline constexpr std::size_t kMaxHeight = 1024;

// The whole of `text`. Throws Diagnostic.
Node parse(std::string_view text);

// The expression that starts at `offset` in a larger text, such as a pattern. Leaves `offset` at the first
// token that cannot continue it, and reads nothing after that. Spans count from the start of `text`.
Node parse_embedded(std::string_view text, std::size_t& offset);

// For an option that may be repeated: throws UsageError if `text` is "a, b". Other mistakes are left to
// parse().
void refuse_list(std::string_view label, std::string_view text);

}  // namespace ep::sql
