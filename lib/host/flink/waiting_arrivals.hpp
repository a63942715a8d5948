// The arrivals that wait in a task for the watermark. They come from several channels, so those of one time
// are put in order of origin only as they leave.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/engine/arrival_queue.hpp"
#include "core/engine/results.hpp"

namespace ep::flink {

class WaitingArrivals {
 public:
  struct Arrival {
    EventTime time;
    std::string_view origin;
    HashedKey key;
    std::string_view payload;
  };

  void push(const Arrival& arrival);

  // Takes out the first of those before `until`, in order: all, or some thousands, so that the results of a
  // large advance are not all held at once. Those of one time stay together. They die at the next call.
  std::span<const Arrival> take_round(Position until);
  // After take_round(): the time of the next round, if there is one.
  std::optional<EventTime> first_time_before(Position until) const;

  // In the order in which they were pushed. They die at the next push() or take_round().
  std::vector<Arrival> of_group(std::size_t key_group) const;

 private:
  void sort_round();

  ArrivalQueue queue_;  // Each payload starts with the origin.
  std::uint64_t pushed_ = 0;
  StateWriter packed_;

  StateWriter round_bytes_;
  std::vector<Arrival> round_;
};

}  // namespace ep::flink
