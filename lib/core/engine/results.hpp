// What an operator says, kept so that it can be passed on later, in order, by another thread.
#pragma once

#include <string>

#include "core/engine/operator.hpp"
#include "core/state/rank.hpp"

namespace ep {

// Where a step of a keyed operator, or its result, stands in the order of all work.
struct Position {
  enum class Phase : std::uint8_t { kArrivals, kTimers, kRankedResults };

  EventTime time = kBeginningOfTime;
  Phase phase = Phase::kArrivals;
  std::uint64_t sequence = 0;

  bool operator<(const Position& other) const {
    if (time != other.time) return time < other.time;
    return phase != other.phase ? phase < other.phase : sequence < other.sequence;
  }

  // The rank below which the steps of `kind` come before this position.
  Rank limit_for(Phase kind) const {
    if (kind == phase) return {time, sequence};
    return {time, kind < phase ? UINT64_MAX : 0};
  }
};

inline constexpr Position kAfterEverything{kEndOfTime, Position::Phase::kRankedResults, 1};

struct Result {
  enum class Kind : std::uint8_t { kEvent, kRejection, kLate, kWarning };

  Position position;
  Rank rank;  // Among the ranked results of one time.
  Kind kind = Kind::kEvent;
  Port port = Port::kMain;
  StoredEvent event;
  std::string message;

  bool operator<(const Result& other) const {
    if (position < other.position) return true;
    return !(other.position < position) && rank < other.rank;
  }

  void deliver(Output& out) const;
  void save(StateWriter& out) const;
  void restore(StateReader& in);
};

}  // namespace ep
