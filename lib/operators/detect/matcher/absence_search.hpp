// Decides at the deadline of each start whether `a -> b[v > a.v] not followed by c[v < b.v]` matches.
//
// Each b may arm most of the waiting runs and each c disarm them, so to step them all would take quadratic
// time. But only the last b that nothing barred has followed matters, and an index of the event log finds it.
// The index is built when it is needed, so it is never saved.
#pragma once

#include <string_view>
#include <vector>

#include "core/base/hash.hpp"
#include "operators/detect/matcher/event_log.hpp"
#include "operators/detect/matcher/range_index.hpp"

namespace ep::pattern {

class AbsenceSearch {
 public:
  // Both must outlive this object.
  AbsenceSearch(const EventLog& log, Conditions& conditions);

  // Returns the last event of the longest match from `start`, or 0 if there is none. The starts must be in
  // the log, and be asked about in order. Changes the focus of the conditions.
  Serial find(Serial start);

 private:
  // The last event that met a condition under some bindings, when the log ended at `as_of`.
  struct Answer {
    Slot event = kNoSlot;
    Serial as_of = 0;
  };

  // A slot is a place in the log.
  struct TermIndex {
    RangeIndex events;
    TextMap<Answer> answers;
  };

  void extend(Slot first);
  void insert(TermId term, Slot event);
  Slot last(TermId term, std::string_view bindings, Serial after);
  Slot recall_last(TermId term, std::string_view bindings, Serial after);
  Slot last_survivor(TermSet barred, std::string_view bindings, Serial after);

  const EventLog* log_;
  Conditions* conditions_;
  std::vector<TermIndex> terms_;
  Serial first_in_log_ = 0;  // When this changes, so have the places.
  Slot end_ = 0;             // The first place that the indexes lack.
};

}  // namespace ep::pattern
