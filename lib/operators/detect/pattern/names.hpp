// Which term a name such as the `x` of `x.amount` stands for.
#pragma once

#include <optional>

#include "operators/detect/pattern/syntax.hpp"

namespace ep::pattern {

// Returns the earlier term that a property in the condition of `reader` belongs to, or `reader` itself if it
// is named by its alias. Returns nothing for a plain property of the event. Throws Diagnostic.
std::optional<TermId> resolve_in_condition(const Pattern& pattern, TermId reader, const sql::Node& property);

// Does the same for --select, where every property belongs to a term. Throws Diagnostic.
TermId resolve_in_selection(const Pattern& pattern, const sql::Node& property);

// What a part of a condition reads.
struct Reach {
  bool event = false;
  bool previous = false;
  TermSet terms = 0;

  bool only_event() const { return terms == 0 && (event || previous); }
  bool only_terms() const { return terms != 0 && !event && !previous; }
};

// Adds what `node` reads in the condition of `reader` to `reach`. Throws Diagnostic.
Reach reach_of(const Pattern& pattern, TermId reader, const sql::Node& node, Reach reach = {});

// Whether a call is COUNT(x), which has no need of the events themselves.
bool counts_events(const sql::Node& call);

// Returns the `amount` of `x.amount`.
sql::Node without_first_names(sql::Node property, std::size_t count);

}  // namespace ep::pattern
