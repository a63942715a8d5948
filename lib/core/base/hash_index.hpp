// From hashes to the numbers of items that lie elsewhere: a flat table with linear probing. Unlike a
// library's table it can be prefetched, and tells which item to prefetch next without looking at any.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "core/base/prefetch.hpp"

namespace ep {

class HashIndex {
 public:
  using Id = std::uint32_t;
  static constexpr Id kNone = ~Id{0};

  std::size_t size() const { return size_; }

  // The item with that hash for which `is_it(id)` holds, or kNone.
  template <typename Test>
  Id find(std::uint32_t hash, Test is_it) const {
    for (std::size_t i = hash & mask_;; i = (i + 1) & mask_) {
      const Slot slot = slots_[i];
      if (slot.id == kNone || (slot.hash == hash && is_it(slot.id))) return slot.id;
    }
  }

  void prefetch_slot(std::uint32_t hash) const {
    prefetch(&slots_[hash & mask_].hash);
    prefetch(&slots_[(hash + kGuessedSlots) & mask_].hash);
  }
  // Nearly always what find() will give, but 0 for kNone; at worst any id up to the highest so far. Has no
  // branch to mispredict.
  Id guess(std::uint32_t hash) const {
    Id id = 0;
    for (std::size_t i = 0; i < kGuessedSlots; ++i) {
      const Slot slot = slots_[(hash + i) & mask_];
      id |= slot.id & -Id{slot.hash == hash};
    }
    return id < ids_ ? id : 0;
  }

  void insert(std::uint32_t hash, Id id) {
    if (8 * size_ >= 5 * slots_.size()) grow();
    place({hash, id});
    ++size_;
    ids_ = std::max(ids_, id + 1);
  }
  template <typename Visit>
  void for_each(Visit visit) const {
    for (const Slot slot : slots_) {
      if (slot.id != kNone) visit(slot.id);
    }
  }

  // Of an item that is there.
  void erase(std::uint32_t hash, Id id);

 private:
  static constexpr std::size_t kFirstSlots = 16;
  static constexpr std::size_t kGuessedSlots = 3;

  struct Slot {
    std::uint32_t hash = 0;
    Id id = kNone;
  };

  void place(Slot slot) {
    std::size_t i = slot.hash & mask_;
    while (slots_[i].id != kNone) i = (i + 1) & mask_;
    slots_[i] = slot;
  }
  void grow();

  std::vector<Slot> slots_ = std::vector<Slot>(kFirstSlots);
  std::size_t mask_ = kFirstSlots - 1;
  std::size_t size_ = 0;
  Id ids_ = 0;  // Above every id so far.
};

}  // namespace ep
