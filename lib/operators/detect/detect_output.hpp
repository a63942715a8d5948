// Matches as events, in order of time and then of their first events.
#pragma once

#include <cstdint>
#include <vector>

#include "core/engine/operator.hpp"
#include "core/time/rfc3339.hpp"
#include "operators/detect/pattern/matcher.hpp"
#include "operators/detect/pattern/selection.hpp"

namespace ep::operators {

class MatchWriter {
 public:
  explicit MatchWriter(pattern::Selection& selection) : selection_(selection) {}

  // Throws UsageError if a selected property would repeat another's name.
  static void check_names(std::span<const pattern::Named> selected, bool with_events);

  // Times do not decrease. A match is held until a later one comes, or flush().
  void write(const pattern::Match& match, bool undecided, Output& out);
  void flush(Output& out);

  // Of the last match that was written.
  EventTime time() const { return time_; }

 private:
  struct Held {
    pattern::StartId order = 0;
    std::size_t begin = 0;
    std::size_t size = 0;
  };

  void append_time(std::string_view lead, EventTime time, calendar::Rfc3339Writer& writer);

  pattern::Selection& selection_;
  EventTime time_ = kBeginningOfTime;
  std::vector<Held> held_;
  Buffer text_;
  calendar::Rfc3339Writer start_times_;
  calendar::Rfc3339Writer end_times_;
};

}  // namespace ep::operators
