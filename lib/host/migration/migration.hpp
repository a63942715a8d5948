// Turns the state that an operator saved in checkpoint format 1 into the present format, so that the
// operators need know only that one.
#pragma once

#include <functional>

#include "core/engine/keyed_snapshot.hpp"

namespace ep::migration {

// Reads all of `old`, and writes what Operator::restore() and restore_changes() will read.
using Migration =
    std::function<void(StateReader& old, const StreamInfo& info, StateWriter& state, ChangeLog& log)>;

// Builds the snapshot of a keyed stage. Fill in `progress`, put keys and arrivals, and call finish().
class KeyedSnapshot {
 public:
  KeyedSnapshot(const StreamInfo& info, ChangeLog& log) : progress(info), changes(log) {}

  // Reads one saved Watermarks, of an operator that took idle records for watermarks.
  void read_watermarks(StateReader& old);

  // Numbers grow from call to call, as the sequences of that input's arrivals would have.
  std::uint64_t next_sequence(std::size_t input = 0);
  // Call in the order in which they waited. `payload` is what route() would have written.
  void put_arrival(std::string_view key, EventTime time, std::size_t input, std::string_view payload);

  // Append what KeyedLogic::save() would write to `state` afterwards.
  void finish(StateWriter& state);

  KeyedProgress progress;
  ChangeWriter changes;
};

// Runs `skip(in)`, and returns the bytes that it read: for the parts whose form has not changed.
template <typename Skip>
std::string_view take_bytes(StateReader& in, Skip skip) {
  const std::string_view before = in.rest();
  skip(in);
  return before.substr(0, before.size() - in.rest().size());
}

}  // namespace ep::migration
