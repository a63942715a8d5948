#include "operators/throttle/windows.hpp"

#include <span>

namespace ep::operators {

void PassTimes::drop_through(EventTime time) {
  while (dropped_ < times_.size() && times_[dropped_] <= time) ++dropped_;
  if (dropped_ < size()) return;
  times_.erase(times_.begin(), times_.begin() + static_cast<std::ptrdiff_t>(dropped_));
  dropped_ = 0;
}

void PassTimes::save(StateWriter& out) const {
  out.number(size());
  for (const EventTime time : std::span{times_}.subspan(dropped_)) out.time(time);
}

void PassTimes::restore(StateReader& in) {
  for (std::size_t left = in.count(); left > 0; --left) add(in.time());
}

PassTimes& RecentDimensions::use(std::string_view dimensions, std::uint64_t cardinality) {
  if (const auto known = by_dimensions_.find(dimensions); known != by_dimensions_.end()) {
    by_use_.splice(by_use_.end(), by_use_, known->second);
  } else {
    by_dimensions_.emplace(dimensions, by_use_.emplace(by_use_.end(), dimensions, PassTimes{}));
  }
  for (; by_use_.size() > cardinality; by_use_.pop_front()) by_dimensions_.erase(by_use_.front().first);
  return by_use_.back().second;
}

void RecentDimensions::save(StateWriter& out) const {
  out.number(by_use_.size());
  for (const auto& [dimensions, times] : by_use_) {
    out.text(dimensions);
    times.save(out);
  }
}

void RecentDimensions::restore(StateReader& in) {
  for (std::size_t left = in.count(); left > 0; --left) use(in.text(), UINT64_MAX).restore(in);
}

}  // namespace ep::operators
