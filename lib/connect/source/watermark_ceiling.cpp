#include "connect/source/watermark_ceiling.hpp"

#include <algorithm>

#include "connect/source/adaptive_lateness.hpp"

namespace ep::source {

void WatermarkCeiling::observe(EventTime time, EventTime produced) {
  raise_to(newest_, time);
  raise_to(last_produced_, produced);
  if (newest_ - time <= AdaptiveLateness::kCeiling) raise_to(disorder_, newest_ - time);
}

// Partitions are merged by timestamp, which hides that one has a producer with a slow clock. That shows as
// disorder only in the next run, so until then each partition that was recently written holds time back.
void WatermarkCeiling::note_end_of_split(EventTime newest, EventTime now) {
  if (is_first_run_ && newest >= now - AdaptiveLateness::kCeiling)
    slowest_ = std::min(slowest_, newest + Duration{1});
}

// This is where a live source would have taken event time by the end of the run's range.
EventTime WatermarkCeiling::value(const Feed::End& end, EventTime now) const {
  if (newest_ == kBeginningOfTime) return kBeginningOfTime;
  const bool is_given = lateness_.kind == Lateness::Kind::kDuration;
  const Duration lateness =
      is_given ? lateness_.duration : std::min(disorder_ * 5 / 4, AdaptiveLateness::kCeiling);
  const EventTime by_clock = is_given ? now - lateness : std::min(now - std::max(lateness, least_), slowest_);
  // If the event times are the timestamps, the range has every event before its end.
  if (end.time && newest_ == last_produced_) return std::min({by_clock, hidden_from_, *end.time});
  const Duration quiet = end.is_offset ? Duration{} : end.time.value_or(now) - last_produced_;
  // A producer that is still writing may have more events of the newest time.
  const bool is_busy = !is_given && !end.time && !end.is_offset && quiet < least_;
  return std::min({by_clock, hidden_from_, is_busy ? newest_ : kEndOfTime,
                   newest_ + Duration{1} - lateness + std::max(quiet, Duration{})});
}

EventTime WatermarkCeiling::last_watermark(const Feed::End& end, EventTime now) const {
  return end.time ? value(end, now) : std::min(value(end, now), newest_ + Duration{1});
}

void WatermarkCeiling::save(StateWriter& out) const {
  for (const EventTime time : {newest_, last_produced_, EventTime{disorder_}}) out.time(time);
}

void WatermarkCeiling::restore(StateReader& in) {
  newest_ = in.time();
  last_produced_ = in.time();
  disorder_ = in.time().time_since_epoch();
  is_first_run_ = newest_ == kBeginningOfTime;
}

}  // namespace ep::source
