#include "operators/detect/detect_output.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/text.hpp"
#include "core/stream/reserved.hpp"

namespace ep::operators {

void MatchWriter::check_names(std::span<const pattern::Named> selected, bool with_events) {
  std::vector<std::string_view> taken{"contextKey", "patternMatchTime", "startPatternMatchTime",
                                      "endPatternMatchTime", "undecided"};
  if (with_events) taken.emplace_back("events");
  for (const pattern::Named& property : selected) {
    if (is_reserved_name(property.name))
      throw UsageError{"--select: the name " + property.name + " is reserved"};
    if (std::find(taken.begin(), taken.end(), property.name) != taken.end()) {
      throw UsageError{"--select: a match already has a property called " + excerpt(property.name)};
    }
    taken.emplace_back(property.name);
  }
}

void MatchWriter::write(const pattern::Match& match, bool undecided, Output& out) {
  if (match.end != time_) flush(out);
  time_ = match.end;
  const std::size_t begin = text_.size();
  text_.append(R"({"contextKey":)");
  text_.append(match.key);
  append_time(R"(,"patternMatchTime":")", match.end, end_times_);
  append_time(R"(,"startPatternMatchTime":")", match.start, start_times_);
  append_time(R"(,"endPatternMatchTime":")", match.end, end_times_);
  if (undecided) text_.append(R"(,"undecided":true)");

  const std::size_t before_selection = text_.size();
  try {
    selection_.append(text_, match.layout);
  } catch (const RecordError& error) {
    text_.truncate(before_selection);
    const std::string bare = std::string{text_.view().substr(begin)} + '}';
    text_.truncate(begin);
    out.reject({.object = bare, .time = match.end},
               fmt::format("the match for key {} at {}: {}", excerpt(match.key),
                           calendar::format_rfc3339(match.end), error.what()));
    return;
  }
  text_.push_back('}');
  held_.push_back({match.order, begin, text_.size() - begin});
}

void MatchWriter::append_time(std::string_view lead, EventTime time, calendar::Rfc3339Writer& writer) {
  text_.append(lead);
  writer.append(text_, time);
  text_.push_back('"');
}

void MatchWriter::flush(Output& out) {
  std::sort(held_.begin(), held_.end(), [](const Held& a, const Held& b) { return a.order < b.order; });
  for (const Held& match : held_)
    out.event({.object = text_.view().substr(match.begin, match.size), .time = time_});
  held_.clear();
  text_.clear();
}

}  // namespace ep::operators
