// A pattern read back to the person who wrote it.
#pragma once

#include <optional>
#include <string>

#include "core/base/time.hpp"
#include "operators/detect/pattern/syntax.hpp"

namespace ep::pattern {

// Returns the pattern on one line, with parentheses around every group: `(a and (b or c)) followed by d`.
std::string grouped(const Pattern& pattern);

// Returns grouped() and then an outline in words, with a final newline.
std::string explain(const Pattern& pattern, std::optional<Duration> within);

// Returns the types of `terms`, each once: "order or refund".
std::string list_types(const Pattern& pattern, TermSet terms);

}  // namespace ep::pattern
