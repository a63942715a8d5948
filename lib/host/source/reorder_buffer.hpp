// Holds items until a watermark has passed them, and releases them by time, then by arrival. It is for
// --sort.
#pragma once

#include <deque>
#include <vector>

#include "core/engine/watermarks.hpp"
#include "core/state/rank.hpp"
#include "core/state/sorted_queue.hpp"

namespace ep {

template <typename Item>
class ReorderBuffer {
 public:
  bool empty() const { return tickets_.empty(); }
  std::size_t size() const { return tickets_.size(); }

  // Returns the item to fill in. It may hold an old value, whose memory is so used again.
  Item& push(EventTime time) {
    if (free_slots_.empty()) {
      free_slots_.push_back(items_.size());
      items_.emplace_back();
    }
    const std::size_t slot = free_slots_.back();
    free_slots_.pop_back();
    tickets_.push({{time, arrivals_++}, slot});
    return items_[slot];
  }

  // Calls `visit(time, item)` on all that `watermark` has passed. kEndOfTime releases everything.
  template <typename Visit>
  void release(EventTime watermark, Visit visit) {
    while (!empty() && has_passed(watermark, tickets_.top().rank.time)) {
      const Ticket ticket = tickets_.top();
      tickets_.pop();
      visit(ticket.rank.time, items_[ticket.slot]);
      free_slots_.push_back(ticket.slot);
    }
  }

  // These two need the same members in Item. Restore into an empty buffer.
  void save(StateWriter& out) const {
    out.number(size());
    for (SortedQueue<Ticket> left = tickets_; !left.empty(); left.pop()) {
      out.time(left.top().rank.time);
      out.number(0);  // Format 1 had the number of an input here.
      items_[left.top().slot].save(out);
    }
  }

  void restore(StateReader& in) {
    for (std::size_t left = in.count(); left > 0; --left) {
      Item& item = push(in.time());
      in.number();
      item.restore(in);
    }
  }

 private:
  struct Ticket {
    Rank rank;
    std::size_t slot;

    bool operator<(const Ticket& other) const { return rank < other.rank; }
  };

  SortedQueue<Ticket> tickets_;
  std::deque<Item> items_;
  std::vector<std::size_t> free_slots_;
  std::uint64_t arrivals_ = 0;
};

}  // namespace ep
