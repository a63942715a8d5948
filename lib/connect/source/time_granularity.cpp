#include "connect/source/time_granularity.hpp"

#include <array>

namespace ep::source {

void TimeGranularity::observe(EventTime time, EventTime now) {
  while (unit_ > 0 && round_down(time) != time) --unit_;
  // An event that has only just happened may be on the minute by chance.
  is_proven_ = is_proven_ || now - time > std::chrono::seconds{2};
}

EventTime TimeGranularity::stamp_at(EventTime now) const {
  return unit_ > 0 && is_proven_ ? round_down(now) : kEndOfTime;
}

EventTime TimeGranularity::round_down(EventTime time) const {
  constexpr std::array<Duration, kUnits> kLengths{std::chrono::minutes{1}, std::chrono::hours{1},
                                                  std::chrono::days{1}};
  const Duration length = kLengths.at(unit_ - 1);
  const calendar::LocalTime local = zone_.to_local(time);
  const Duration into = ((local.time_since_epoch() % length) + length) % length;
  // The clocks may have changed since midnight.
  return unit_ == kUnits ? zone_.to_instant(local - into) : time - into;
}

void TimeGranularity::save(StateWriter& out) const {
  out.number(unit_);
  out.flag(is_proven_);
}

void TimeGranularity::restore(StateReader& in) {
  unit_ = in.index(kUnits + 1);
  is_proven_ = in.flag();
}

}  // namespace ep::source
