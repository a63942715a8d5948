// In a replay, one time that lies years in the future would settle every absence. A live source holds such an
// event until its time comes. Here it is written at once, but does not move time.
//
// A *leap* is an event that is over a day ahead of both the clock and the events before it. It proves to be a
// *stray* when an ordinary event follows it in its split.
#pragma once

#include <algorithm>
#include <optional>
#include <utility>

#include "connect/source/feed.hpp"

namespace ep::source {

class StrayTimes {
 public:
  struct Leap {
    SplitId split = 0;
    EventTime time;
  };

  explicit StrayTimes(EventTime now) : tomorrow_(now + kDay) {}

  // No earlier time is a leap.
  EventTime tomorrow() const { return tomorrow_; }

  // 9999-12-31 is how databases say "not yet". Programs write the greatest long, which is read as
  // nanoseconds.
  static bool is_placeholder(EventTime time) {
    return time > kLastTime - 2 * kDay || time == EventTime{Duration{INT64_MAX}};
  }

  // `newest` is that of the ordinary events. If the first two events are in the future, the data is made up.
  bool is_leap(EventTime time, EventTime newest) const {
    if (time <= tomorrow_) return false;
    if (is_placeholder(time) && newest <= tomorrow_) return true;
    return newest == kBeginningOfTime ? !last_ : newest <= tomorrow_ && time > newest + kDay;
  }
  void add_leap(Leap leap) {
    if (!has_strays_) last_ = leap;
    raise_to(newest_leap_, leap.time);
  }
  // Returns the leap that this ordinary event settles, if any. has_strays() then says what it was.
  std::optional<Leap> add_ordinary(SplitId split, EventTime time) {
    if (!last_ || (last_->split != split && time <= tomorrow_)) return std::nullopt;
    has_strays_ = time <= tomorrow_;
    return std::exchange(last_, std::nullopt);
  }

  bool has_strays() const { return has_strays_; }
  EventTime newest_leap() const { return newest_leap_; }
  // Leaps that end an input count after all, since people add one to close every window. But a sorted
  // export has its placeholders there.
  bool ends_in_placeholder() const { return !has_strays_ && is_placeholder(newest_leap_); }
  EventTime last_leap() const {
    return has_strays_ || ends_in_placeholder() ? kBeginningOfTime : newest_leap_;
  }

  void save(StateWriter& out) const {
    out.time(newest_leap_);
    out.flag(has_strays_);
    out.flag(last_.has_value());
    if (!last_) return;
    out.number(last_->split);
    out.time(last_->time);
  }
  void restore(StateReader& in, std::size_t splits) {
    newest_leap_ = in.time();
    has_strays_ = in.flag();
    if (in.flag()) last_ = {in.index(splits), in.time()};
  }

 private:
  static constexpr Duration kDay = std::chrono::days{1};

  EventTime tomorrow_;
  EventTime newest_leap_ = kBeginningOfTime;
  std::optional<Leap> last_;  // Until it is settled.
  bool has_strays_ = false;
};

}  // namespace ep::source
