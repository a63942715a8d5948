// Some events are stamped with only their minute, hour or day. More of them can come until that is over, so
// event time must not leave it before the clock has.
#pragma once

#include <cstddef>

#include "core/base/state.hpp"
#include "sql/calendar/zone.hpp"

namespace ep::source {

class TimeGranularity {
 public:
  explicit TimeGranularity(calendar::Zone zone) : zone_(zone) {}

  bool may_be_coarse() const { return unit_ > 0; }
  // An event of that time was read at `now`.
  void observe(EventTime time, EventTime now);
  // The time of an event that happens at `now`, or kEndOfTime if times are not known to be coarse.
  EventTime stamp_at(EventTime now) const;

  void save(StateWriter& out) const;
  void restore(StateReader& in);

 private:
  static constexpr std::size_t kUnits = 3;

  EventTime round_down(EventTime time) const;

  calendar::Zone zone_;
  std::size_t unit_ = kUnits;  // The coarsest of which all times are multiples, counting from 1 for a minute.
  bool is_proven_ = false;
};

}  // namespace ep::source
