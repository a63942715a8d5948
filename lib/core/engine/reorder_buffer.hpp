// Holds items until a watermark has passed them, and releases them by time, then input, then arrival.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/base/prefetch.hpp"
#include "core/base/ring.hpp"
#include "core/base/state.hpp"
#include "core/base/time.hpp"
#include "core/engine/watermarks.hpp"

namespace ep {

// Streams are nearly sorted, so an item that arrives in order just joins a queue, and only stragglers pay for
// a heap. Released items are reused together with the memory that they own.
template <typename Item>
class ReorderBuffer {
 public:
  bool empty() const { return size() == 0; }
  std::size_t size() const { return in_order_.size() + stragglers_.size(); }
  // Without what the items own.
  std::size_t bytes() const { return size() * (sizeof(Ticket) + sizeof(Item)); }

  // Returns the item to fill in, which may hold an old value. The reference dies at the next push().
  Item& push(EventTime time, std::size_t input) {
    const Ticket ticket{time, arrivals_++, static_cast<std::uint32_t>(input), take_slot()};
    if (in_order_.empty() || !comes_after(in_order_.back(), ticket)) {
      in_order_.push_back(ticket);
    } else {
      stragglers_.push_back(ticket);
      std::push_heap(stragglers_.begin(), stragglers_.end(), comes_after);
    }
    return items_[ticket.slot];
  }

  // Calls `visit(time, item)` on all that `watermark` has passed; kEndOfTime releases everything. A little
  // earlier, each `foresee(item)` in turn makes a pass over the next few, for prefetching. None may push.
  template <typename Visit, typename... Foresee>
  void release(EventTime watermark, Visit visit, Foresee... foresee) {
    for (std::size_t count = kBatch; count == kBatch;) {
      for (count = 0; count < kBatch && take_first(watermark, batch_[count]); ++count) {
        prefetch(&items_[batch_[count].slot]);
      }
      [[maybe_unused]] const auto pass = [&](auto look) {
        for (std::size_t i = 0; i < count; ++i) look(items_[batch_[i].slot]);
      };
      (pass(foresee), ...);
      for (std::size_t i = 0; i < count; ++i) {
        free_slots_.push_back(batch_[i].slot);
        visit(batch_[i].time, items_[batch_[i].slot]);
      }
    }
  }

  // Calls `visit(item)` on all that is held, in no particular order.
  template <typename Visit>
  void for_each(Visit visit) const {
    for (std::size_t i = 0; i < in_order_.size(); ++i) visit(items_[in_order_[i].slot]);
    for (const Ticket& ticket : stragglers_) visit(items_[ticket.slot]);
  }

  // These two need the same members in Item. Restore into an empty buffer.
  void save(StateWriter& out) const {
    out.number(size());
    const auto write = [&](const Ticket& ticket) {
      out.time(ticket.time);
      out.number(ticket.input);
      items_[ticket.slot].save(out);
    };
    std::vector<Ticket> stragglers = stragglers_;
    std::sort(stragglers.begin(), stragglers.end(), comes_after);
    for (std::size_t i = 0; i < in_order_.size(); ++i) {
      for (; !stragglers.empty() && comes_after(in_order_[i], stragglers.back()); stragglers.pop_back()) {
        write(stragglers.back());
      }
      write(in_order_[i]);
    }
  }
  void restore(StateReader& in) {
    for (std::size_t left = in.count(); left > 0; --left) {
      const EventTime time = in.time();
      push(time, in.number()).restore(in);
    }
  }

 private:
  static constexpr std::size_t kBatch = 128;

  struct Ticket {
    EventTime time;
    std::uint64_t arrival;
    std::uint32_t input;
    std::uint32_t slot;
  };

  static constexpr auto comes_after = [](const Ticket& a, const Ticket& b) {
    if (a.time != b.time) return a.time > b.time;
    return a.input != b.input ? a.input > b.input : a.arrival > b.arrival;
  };

  std::uint32_t take_slot() {
    if (free_slots_.empty()) {
      items_.emplace_back();
      return static_cast<std::uint32_t>(items_.size() - 1);
    }
    const std::uint32_t slot = free_slots_.back();
    free_slots_.pop_back();
    return slot;
  }

  bool take_first(EventTime watermark, Ticket& first) {
    // A straggler comes before the back of the queue, so the queue is the last to run empty.
    if (in_order_.empty()) return false;
    const bool straggler = !stragglers_.empty() && comes_after(in_order_.front(), stragglers_.front());
    first = straggler ? stragglers_.front() : in_order_.front();
    if (!has_passed(watermark, first.time)) return false;
    if (straggler) {
      std::pop_heap(stragglers_.begin(), stragglers_.end(), comes_after);
      stragglers_.pop_back();
    } else {
      in_order_.pop_front();
    }
    return true;
  }

  Ring<Ticket> in_order_;
  std::vector<Ticket> stragglers_;  // A heap, with the earliest on top.
  std::vector<Item> items_;
  std::vector<std::uint32_t> free_slots_;
  std::uint64_t arrivals_ = 0;
  std::array<Ticket, kBatch> batch_{};
};

}  // namespace ep
