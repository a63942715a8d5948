// --trace: the timeline of one context, as lines for stderr.
#pragma once

#include <string>
#include <string_view>

#include "core/stream/event.hpp"
#include "operators/detect/pattern/matcher.hpp"

namespace ep::operators::trace {

// A key of `parts` parts as it is typed: `o-1`, `42`, `eu,7`, or the JSON that a match shows.
pattern::Key parse_key(std::string_view text, std::size_t parts);

// `typed` are the terms of the event's types, and `screened` those of them that Conditions::screen() left.
std::string describe(const pattern::Pattern& pattern, EventTime time, const Event& event,
                     pattern::TermSet typed, pattern::TermSet screened);
std::string describe(const pattern::Pattern& pattern, const pattern::Listener::Development& development,
                     Duration within);
std::string describe(const pattern::Match& match, bool undecided);
std::string describe_late(const Event& event, Duration behind);
std::string describe_no_effect();
std::string describe_absent(const pattern::Key& key);

}  // namespace ep::operators::trace
