#include "core/base/hash_index.hpp"

#include <utility>

namespace ep {

void HashIndex::erase(std::uint32_t hash, Id id) {
  std::size_t hole = hash & mask_;
  while (slots_[hole].id != id) hole = (hole + 1) & mask_;
  // Later slots move up unless that would put them before their home, so no tombstones are needed.
  for (std::size_t i = (hole + 1) & mask_; slots_[i].id != kNone; i = (i + 1) & mask_) {
    if (((i - slots_[i].hash) & mask_) < ((i - hole) & mask_)) continue;
    slots_[hole] = slots_[i];
    hole = i;
  }
  slots_[hole] = {};
  --size_;
}

void HashIndex::grow() {
  const std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(2 * slots_.size()));
  mask_ = slots_.size() - 1;
  for (const Slot slot : old) {
    if (slot.id != kNone) place(slot);
  }
}

}  // namespace ep
