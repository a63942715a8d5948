// Which term a name such as the `x` of `x.amount` stands for. Both functions throw Diagnostic.
#pragma once

#include <optional>

#include "pattern/syntax.hpp"

namespace ep::pattern {

// In the condition of `reader`: an earlier term, or `reader` itself by its alias. Nothing if `property`
// simply is one of the event's own.
std::optional<TermId> resolve_in_condition(const Pattern& pattern, TermId reader, const sql::Node& property);

// In --select, where every property belongs to a term.
TermId resolve_in_selection(const Pattern& pattern, const sql::Node& property);

}  // namespace ep::pattern
