// Holds the live events that are stamped ahead of the wall clock until their time comes. Tools downstream
// take the times of events for a clock, so such an event must not reach them early. The nearest are in
// memory, and the others on disk.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "connect/source/feed.hpp"
#include "connect/source/spilled_pages.hpp"
#include "core/base/size.hpp"
#include "core/stream/event.hpp"

namespace ep::source {

class FutureEvents {
 public:
  struct Held {
    SplitId split = 0;
    StoredEvent event;
  };

  // Every checkpoint holds all that is in memory, which is why the limit is low.
  explicit FutureEvents(std::size_t most_bytes = 4 * kMiB) : most_bytes_(most_bytes) {}

  // Throws Failure if the disk is full.
  void add(SplitId split, const Event& event);

  bool empty() const { return held_.empty(); }
  EventTime earliest() const { return empty() ? kEndOfTime : held_.begin()->first; }
  EventTime latest() const { return empty() ? kBeginningOfTime : latest_; }
  Held take_earliest();
  // For a message of that `time` whose `envelope` has a Kafka key. Takes the events of that key which are in
  // memory, oldest first, if the newest of them is later than `time` and not later than `limit`.
  std::vector<Held> take_overtaken(std::string_view envelope, EventTime time, EventTime limit);

  void save(StateWriter& out, ChangeLog& log);
  // `splits` is how many there are.
  void restore(StateReader& in, ChangeLog& log, std::size_t splits);

 private:
  using ByTime = std::multimap<EventTime, Held>;

  void hold(SplitId split, const Event& event);
  void hold_saved(std::string_view events, std::size_t splits);
  Held take(ByTime::iterator place);
  void spill();
  void refill();

  std::size_t most_bytes_;
  ByTime held_;  // It always has the earliest event.
  std::multimap<std::pair<std::string, EventTime>, ByTime::iterator> by_key_;
  std::size_t bytes_ = 0;
  SpilledPages spilled_;
  EventTime latest_ = kBeginningOfTime;
};

}  // namespace ep::source
