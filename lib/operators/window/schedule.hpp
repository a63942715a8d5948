// Tumbling, hopping and cumulating windows, numbered in the order in which they end.
#pragma once

#include <array>
#include <optional>
#include <utility>

#include "operators/window/grid.hpp"

namespace ep::window {

// The windows that a time lies in.
struct Placement {
  std::int64_t first = 0;
  std::int64_t last = 0;  // Less than `first` between two windows of a hop that leaves gaps.
  EventTime first_end;
  Window valid;  // The times that have this placement.
};

// Remembers its last answers, so each thread needs its own.
class Schedule {
 public:
  static Schedule tumbling(const Grid& windows);
  static Schedule hopping(Grid starts, Duration length);
  // `step` divides the periods.
  static Schedule cumulating(const Grid& periods, Length step);

  // Dies at the next call.
  const Placement& place(EventTime time) {
    if (!recent_.valid.contains(time)) [[unlikely]] {
      move_to(time);
    }
    return recent_;
  }
  Window window(std::int64_t number);
  // The number of the next window. Steps that the clock skipped are left out.
  std::int64_t after(std::int64_t number);

 private:
  explicit Schedule(const Grid& steps) : steps_(steps) {}

  void move_to(EventTime time);

  Grid steps_;
  std::optional<Duration> hop_length_;
  std::optional<Grid> periods_;  // Of cumulating windows.

  // Events that are out of order go back and forth across a boundary.
  Placement recent_;
  Placement previous_;
  // Each key that closes a window asks for the next too.
  std::array<std::pair<std::optional<std::int64_t>, Window>, 2> known_;
};

}  // namespace ep::window
