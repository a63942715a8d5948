// From text to a Pattern, by the grammar in ep-patterns(7).
#pragma once

#include <string_view>

#include "operators/detect/pattern/syntax.hpp"

namespace ep::pattern {

// Throws UsageError, with a caret and a suggestion.
Pattern parse(std::string_view text);

}  // namespace ep::pattern
