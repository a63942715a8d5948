// In a replay, one time that lies years in the future would settle every absence. A live source holds such an
// event until its time comes. Here it is written at once, but does not move time.
#pragma once

#include <algorithm>
#include <optional>

#include "connect/source/feed.hpp"

namespace ep::source {

class StrayTimes {
 public:
  explicit StrayTimes(EventTime now) : tomorrow_(now + kLeap) {}

  // `newest` is that of the ordinary events. Data that is made up may lie wholly in the future.
  bool is_leap(EventTime time, EventTime newest) const {
    return time > tomorrow_ && newest != kBeginningOfTime && newest <= tomorrow_ && time > newest + kLeap;
  }
  void add_leap(SplitId split, EventTime time) {
    if (!has_strays_) last_leap_in_ = split;
    raise_to(newest_leap_, time);
  }
  // Returns true the first time that it shows a leap to be a stray, by following one.
  bool add_ordinary(SplitId split) {
    if (last_leap_in_ != split) return false;
    last_leap_in_.reset();
    return has_strays_ = true;
  }

  bool has_strays() const { return has_strays_; }
  EventTime newest_leap() const { return newest_leap_; }
  // Leaps that end an input count after all, since people add one to close every window.
  EventTime end_of_data(EventTime newest) const {
    return has_strays_ ? newest : std::max(newest, newest_leap_);
  }

  void save(StateWriter& out) const {
    out.time(newest_leap_);
    out.number(last_leap_in_ ? *last_leap_in_ + 1 : 0);
    out.flag(has_strays_);
  }
  void restore(StateReader& in) {
    newest_leap_ = in.time();
    if (const std::uint64_t split = in.number(); split > 0) last_leap_in_ = split - 1;
    has_strays_ = in.flag();
  }

 private:
  static constexpr Duration kLeap = std::chrono::days{1};

  EventTime tomorrow_;
  EventTime newest_leap_ = kBeginningOfTime;
  std::optional<SplitId> last_leap_in_;
  bool has_strays_ = false;
};

}  // namespace ep::source
