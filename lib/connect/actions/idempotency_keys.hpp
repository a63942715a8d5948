// Gives each event a key that is the same when the event is sent again, and differs from that of any other.
#pragma once

#include <cstdint>
#include <deque>
#include <string>

#include "core/base/state.hpp"
#include "core/stream/event.hpp"

namespace ep::actions {

// A key comes from the event's content and time, not from its position, since the partitions of a live topic
// interleave differently after a restart. Equal events are told apart by counting them. Equal times lie close
// together, so only the recent events need be remembered; events without time use their position after all.
class IdempotencyKeys {
 public:
  std::string next(const Event& event);

  void save(StateWriter& out) const;
  void restore(StateReader& in);

 private:
  struct Seen {
    std::uint64_t hash;
    std::uint64_t count;
  };

  std::uint64_t count_equal(std::uint64_t hash);

  std::deque<Seen> recent_;  // The newest first.
  std::uint64_t untimed_ = 0;
};

}  // namespace ep::actions
