// Some of the events at which a match may have begun in one context.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "core/base/state.hpp"

namespace ep::pattern {

// Both count from 1 within a context. A StartId counts only the starts, and a Serial every event.
using StartId = std::uint64_t;
using Serial = std::uint64_t;

// Neighbouring starts are mostly in the same runs, so a set is a few stretches however many it holds. For a
// final absence it also knows, for each start, the last event that its match covers so far.
//
// Each fork copies a set, which would take quadratic time if it had a hole for every start that came to
// nothing, as in `2 a -> b -> c[v > b.v]`, or that began in another way, as in `a with b -> c[v > b.v]`. So a
// stretch may span starts that are spent or have another Origin than its run, and those do not count.
class StartSet {
 public:
  // The starts in (after, last].
  struct Stretch {
    StartId after = 0;
    StartId last = 0;
    // The last event that their matches cover. A later renew() overrides it, which `as_of` tells.
    Serial covered = 0;
    Serial as_of = 0;
  };

  StartSet() = default;
  explicit StartSet(StartId start) : only_{start - 1, start} {}
  StartSet(StartId after, StartId last) : only_{after, last} {}
  StartSet(const StartSet& other);
  StartSet(StartSet&&) noexcept = default;
  StartSet& operator=(StartSet&&) noexcept = default;
  ~StartSet() = default;

  bool empty() const { return !many_ && only_.after == only_.last; }
  // The result is in order, and dies at the next change.
  std::span<const Stretch> stretches() const {
    if (many_) return std::span{many_->stretches}.subspan(many_->dropped);
    return {&only_, empty() ? 0U : 1U};
  }

  // These need a set that is not empty.
  StartId after() const { return front().after; }
  bool reaches_back_to(StartId start) const { return after() < start; }
  Serial first_covers() const { return covers(front()); }
  StartId last() const { return stretches().back().last; }
  void extend_back(StartId after) { (many_ ? many_->stretches[many_->dropped] : only_).after = after; }

  // From now on the match of every start covers all up to this event.
  void renew(Serial event) { renewed_ = event; }
  // A start that is in both sets keeps the match that covers more. Returns how many stretches it went
  // through.
  std::size_t absorb(StartSet&& other);
  void drop_through(StartId start);

  // Starts are saved as distances from `newest`, so they may be restored under other numbers.
  void save(StateWriter& out, StartId newest) const;
  void restore(StateReader& in, StartId newest);

 private:
  struct Many {
    std::vector<Stretch> stretches;
    std::size_t dropped = 0;
  };

  Serial covers(const Stretch& stretch) const {
    return stretch.as_of == renewed_ ? stretch.covered : renewed_;
  }
  const Stretch& front() const { return many_ ? many_->stretches[many_->dropped] : only_; }
  Stretch& back() { return many_ ? many_->stretches.back() : only_; }
  void append(StartId after, StartId last, Serial covered);
  std::vector<Stretch> cut_after(StartId start);
  void interleave(std::vector<Stretch> a, std::vector<Stretch> b);

  Stretch only_;
  std::unique_ptr<Many> many_;  // If set, it is not empty and `only_` is unused.
  Serial renewed_ = 0;
};

}  // namespace ep::pattern
