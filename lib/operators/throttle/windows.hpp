// The times at which events have passed a throttle.
#pragma once

#include <list>
#include <string>
#include <vector>

#include "core/base/hash.hpp"
#include "core/base/state.hpp"

namespace ep::operators {

// Those of one value of --dimensions, oldest first.
class PassTimes {
 public:
  std::size_t size() const { return times_.size() - dropped_; }
  void add(EventTime time) { times_.push_back(time); }
  void drop_through(EventTime time);

  void save(StateWriter& out) const;
  void restore(StateReader& in);

 private:
  std::vector<EventTime> times_;
  std::size_t dropped_ = 0;
};

// Those of a whole class under --cardinality, which remembers only the dimensions that were used last.
class RecentDimensions {
 public:
  // Makes these dimensions the most recently used, and forgets all but `cardinality`.
  PassTimes& use(std::string_view dimensions, std::uint64_t cardinality);

  void save(StateWriter& out) const;
  void restore(StateReader& in);

 private:
  using List = std::list<std::pair<std::string, PassTimes>>;

  List by_use_;
  TextMap<List::iterator> by_dimensions_;
};

}  // namespace ep::operators
