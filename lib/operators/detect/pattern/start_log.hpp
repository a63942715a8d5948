// The starts of all contexts whose windows are still open. Every window is equally long, so they close in
// the order in which they opened, and one queue does for timers. Those of each context are linked in a list.
#pragma once

#include "core/base/ring.hpp"
#include "core/base/time.hpp"
#include "operators/detect/pattern/contexts.hpp"

namespace ep::pattern {

struct Start {
  EventTime time;
  Serial serial = 0;
  // Out of date, and harmless, once that context has been removed: see is_oldest().
  ContextId context = kNoContext;
  std::uint32_t to_next : 31 = 0;  // The distance to the context's next start, or 0.
  std::uint32_t reported : 1 = 0;
};

class StartLog {
 public:
  bool empty() const { return starts_.empty(); }
  std::size_t bytes() const { return starts_.size() * sizeof(Start); }
  StartId first() const { return first_; }
  StartId last() const { return first_ + starts_.size() - 1; }
  bool holds(StartId id) const { return id - first_ < starts_.size(); }
  Start& operator[](StartId id) { return starts_[id - first_]; }
  const Start& operator[](StartId id) const { return starts_[id - first_]; }

  // Any id will do.
  void prefetch_start(StartId id) const { prefetch(starts_.address_of(id - first_)); }

  // The start of the same context that comes next, or 0.
  StartId next(StartId id) const { return (*this)[id].to_next == 0 ? 0 : id + (*this)[id].to_next; }
  // The same for the lower bound of a stretch, which may have expired.
  StartId first_after(StartId bound, const Context& context) const {
    return bound < context.oldest ? context.oldest : next(bound);
  }

  void append(EventTime time, Serial serial, ContextId id, Context& context) {
    starts_.push_back({time, serial, id});
    if (context.oldest == 0) {
      context.oldest = last();
    } else {
      (*this)[context.newest].to_next = (last() - context.newest) & kMaxDistance;
    }
    context.newest = last();
  }
  void drop_first() {
    starts_.pop_front();
    ++first_;
  }

  // For a context that is about to be removed. Spares is_oldest() a cache miss for the start that is at hand.
  void disown_newest(const Context& context) {
    if (holds(context.newest)) (*this)[context.newest].context = kNoContext;
  }
  // Whether the first start still matters to its context.
  bool is_oldest(const Contexts& contexts) const {
    return starts_.front().context != kNoContext && contexts[starts_.front().context].oldest == first_;
  }

  // Contexts are numbered afresh on restoring, so each must then claim() its list.
  void save(StateWriter& out) const;
  void restore(StateReader& in);
  void claim(ContextId id, Context& context);

 private:
  static constexpr std::uint32_t kMaxDistance = 0x7FFF'FFFF;

  Ring<Start> starts_;
  StartId first_ = 1;
};

}  // namespace ep::pattern
