#include "connect/source/adaptive_lateness.hpp"

#include <algorithm>

namespace ep::source {

Duration AdaptiveLateness::disorder() const {
  const auto& [current, previous] = periods_;
  return std::max({current.second, previous.second, std::min(current.greatest, previous.greatest)});
}

void AdaptiveLateness::record(Duration lag) {
  Period& period = periods_[0];
  period.second = std::min(period.greatest, lag);
  period.greatest = std::max(period.greatest, lag);
  choose_value();
}

void AdaptiveLateness::start_period(EventTime newest) {
  periods_ = {Period{}, periods_[0]};
  period_end_ = newest + std::chrono::hours{1};
  events_ = 0;
  choose_value();
}

// A few round values keep changes rare. The margin of a quarter is for disorder that has not been seen yet.
void AdaptiveLateness::choose_value() {
  const Duration wanted = disorder() * 5 / 4;
  value_ = kCeiling;
  for (const int seconds : {180, 120, 90, 60, 45, 30, 20, 15, 10}) {
    if (std::chrono::seconds{seconds} >= wanted) value_ = std::chrono::seconds{seconds};
  }
  if (least_ >= wanted) value_ = least_;
}

void AdaptiveLateness::save(StateWriter& out) const {
  for (const Period& period : periods_) {
    out.time(EventTime{period.greatest});
    out.time(EventTime{period.second});
  }
  out.time(period_end_);
  out.number(events_);
}

void AdaptiveLateness::restore(StateReader& in) {
  for (Period& period : periods_) {
    period.greatest = in.time().time_since_epoch();
    period.second = in.time().time_since_epoch();
  }
  period_end_ = in.time();
  events_ = in.number();
  choose_value();
}

}  // namespace ep::source
