// Puts the records of several inputs into one order that depends on their content alone, and not on which
// happened to be read first. Each input keeps its own order. The one whose time is furthest behind goes
// first, and among equals each has a turn of 64 KiB, so that little is held even if there are no watermarks.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "core/stream/event.hpp"

namespace ep::operators {

class Interleaver {
 public:
  struct Record {
    enum class Kind { kEvent, kWatermark, kIdle, kComplete, kTombstone };

    Kind kind = Kind::kEvent;
    std::size_t input = 0;
    EventTime time{};              // Of a watermark or an idle record.
    const Event* event = nullptr;  // Of a kEvent. That of a kTombstone has its members for an object.
  };

  explicit Interleaver(std::size_t inputs = 0) : queues_(inputs) {}

  std::size_t size() const { return size_; }
  std::size_t bytes() const { return bytes_; }

  // Calls `visit(record)` on every record whose turn has come, perhaps on this one.
  template <typename Visit>
  void push(const Record& record, Visit visit) {
    if (whose_turn() == record.input) {
      step_over(record);
      visit(record);
    } else {
      hold(record);
    }
    release(visit);
  }

  // Gives up waiting for the inputs.
  template <typename Visit>
  void flush(Visit visit) {
    for (InputQueue& queue : queues_) queue.closed = true;
    release(visit);
  }

  void save(StateWriter& out) const;
  void restore(StateReader& in);

 private:
  struct Held {
    Record::Kind kind = Record::Kind::kEvent;
    EventTime time{};
    StoredEvent event;
  };

  struct InputQueue {
    std::deque<Held> held;
    // Of the records that have had their turn: the time that they reached, and their size since then.
    EventTime progress = kBeginningOfTime;
    std::uint64_t bytes = 0;
    bool closed = false;  // Nothing comes after what is held.
  };

  std::optional<std::size_t> whose_turn() const;
  void step_over(const Record& record);
  void hold(const Record& record);
  void drop_first(InputQueue& queue);

  template <typename Visit>
  void release(Visit visit) {
    while (size_ > 0) {
      const std::size_t input = *whose_turn();
      if (queues_[input].held.empty()) return;
      const Held& first = queues_[input].held.front();
      const Event event = first.event.view();
      const Record record{first.kind, input, first.time, &event};
      step_over(record);
      visit(record);
      drop_first(queues_[input]);
    }
  }

  std::vector<InputQueue> queues_;
  std::size_t size_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace ep::operators
