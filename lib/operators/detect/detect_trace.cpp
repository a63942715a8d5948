#include "operators/detect/detect_trace.hpp"

#include <fmt/format.h>

#include "core/base/text.hpp"
#include "core/json/text.hpp"
#include "core/json/validate.hpp"
#include "core/time/rfc3339.hpp"
#include "operators/detect/pattern/explain.hpp"

namespace ep::operators::trace {
namespace {

using calendar::format_rfc3339;
using pattern::list_types;
using pattern::TermSet;
using Change = pattern::Listener::Change;

constexpr std::size_t kExcerptSize = 120;

std::string as_json(std::string_view text) {
  return json::validate(text) ? json::quote(text) : std::string{trim(text)};
}

std::string outlook(const pattern::Pattern& pattern, TermSet awaited) {
  const TermSet barred = awaited & pattern.negated_terms();
  std::string text;
  if (awaited != barred) text += "; waiting for " + list_types(pattern, awaited & ~barred);
  if (barred != 0) text += "; watching out for " + list_types(pattern, barred);
  return text;
}

}  // namespace

pattern::Key parse_key(std::string_view text, std::size_t parts) {
  std::string json = parts == 0 ? "null" : as_json(text);
  if (parts > 1 && !json.starts_with('[')) {
    json = "[";
    for (std::size_t part = 1; part < parts; ++part) {  // The last part may have commas of its own.
      const std::size_t comma = text.find(',');
      if (comma == std::string_view::npos) break;
      json += as_json(text.substr(0, comma)) + ',';
      text.remove_prefix(comma + 1);
    }
    json += as_json(text) + ']';
  }
  pattern::Key key;
  key.assign(json);
  return key;
}

std::string describe(const pattern::Pattern& pattern, EventTime time, const Event& event, TermSet typed,
                     TermSet screened) {
  std::string role = typed == 0 ? "(not in the pattern)" : list_types(pattern, typed);
  if (typed != 0 && screened == 0) role += " (fails its condition)";
  return fmt::format("trace: {} {} {}", format_rfc3339(time), role, excerpt(event.object, kExcerptSize));
}

std::string describe(const pattern::Pattern& pattern, const pattern::Listener::Development& development,
                     Duration within) {
  const std::string subject =
      fmt::format("the {} begun {} {}", development.several ? "matches" : "match",
                  development.several ? "since" : "at", format_rfc3339(development.since));
  const std::string next = outlook(pattern, development.awaited);
  switch (development.change) {
    case Change::kStarted: return "trace:   started a match" + next;
    case Change::kAdvanced: return "trace:   advanced " + subject + next;
    case Change::kSetBack: return "trace:   set back " + subject + next;
    case Change::kCancelled: return "trace:   cancelled " + subject;
    case Change::kCompleted: return "trace:   completed " + subject;
    case Change::kExpired: break;
  }
  return fmt::format("trace: {} expired: {}, still waiting for {}",
                     format_rfc3339(development.since + within), subject,
                     list_types(pattern, development.awaited & ~pattern.negated_terms()));
}

std::string describe(const pattern::Match& match, bool undecided) {
  return fmt::format("trace: {} {}: the match begun at {}", format_rfc3339(match.end),
                     undecided ? "undecided when the input ended" : "matched", format_rfc3339(match.start));
}

std::string describe_late(const Event& event, Duration behind) {
  return fmt::format("trace: {} late by {}, so it takes no part: {}", format_rfc3339(*event.time),
                     format_duration(behind), excerpt(event.object, kExcerptSize));
}

std::string describe_no_effect() { return "trace:   changed nothing"; }

std::string describe_absent(const pattern::Key& key) {
  return "trace: no event with a type had the key " + excerpt(key.json);
}

}  // namespace ep::operators::trace
