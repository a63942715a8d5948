// Holds the live events that are stamped ahead of the wall clock until their time comes. Tools downstream
// take the times of events for a clock, so such an event must not reach them early.
#pragma once

#include <map>

#include "connect/source/feed.hpp"
#include "core/base/size.hpp"
#include "core/stream/event.hpp"

namespace ep::source {

class FutureEvents {
 public:
  // Every checkpoint holds them all, which is why the limit is low.
  static constexpr std::size_t kMostBytes = 16 * kMiB;

  struct Held {
    SplitId split = 0;
    StoredEvent event;
  };

  void add(SplitId split, const Event& event);

  bool empty() const { return held_.empty(); }
  bool is_over_limit() const { return bytes_ > kMostBytes; }
  std::size_t size() const { return held_.size(); }
  EventTime earliest() const { return empty() ? kEndOfTime : held_.begin()->first; }
  EventTime latest() const { return empty() ? kBeginningOfTime : held_.rbegin()->first; }
  Held take_earliest() { return take(held_.begin()); }
  Held take_latest() { return take(std::prev(held_.end())); }

  void save(StateWriter& out) const;
  // `splits` is how many there are.
  void restore(StateReader& in, std::size_t splits);

 private:
  using ByTime = std::multimap<EventTime, Held>;

  Held take(ByTime::iterator place);

  ByTime held_;
  std::size_t bytes_ = 0;
};

}  // namespace ep::source
