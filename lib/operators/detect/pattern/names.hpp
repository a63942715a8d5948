// Which term a name such as the `x` of `x.amount` stands for.
#pragma once

#include <optional>

#include "operators/detect/pattern/syntax.hpp"

namespace ep::pattern {

// In the condition of `reader`: an earlier term, or `reader` itself by its alias. Nothing if `property`
// simply is one of the event's own. Throws Diagnostic.
std::optional<TermId> resolve_in_condition(const Pattern& pattern, TermId reader, const sql::Node& property);

// In --select, where every property belongs to a term. Throws Diagnostic.
TermId resolve_in_selection(const Pattern& pattern, const sql::Node& property);

// Whether a call is COUNT(x), which has no need of the events themselves.
bool counts_events(const sql::Node& call);

// The `amount` of `x.amount`.
sql::Node without_first_names(sql::Node property, std::size_t count);

}  // namespace ep::pattern
