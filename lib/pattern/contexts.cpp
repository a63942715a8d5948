#include "pattern/contexts.hpp"

namespace ep::pattern {
namespace {

// A vacant context keeps room for so many runs, so that the next needs no allocation.
constexpr std::size_t kSpareRuns = 8;

}  // namespace

std::size_t Context::bytes() const {
  std::size_t total = sizeof *this + key.json.size() + (runs.capacity() - runs.size()) * sizeof(Run);
  for (const Run& run : runs) total += run.bytes();
  if (!extras) return total;
  for (const Shelf& shelf : extras->crowd.shelves()) total += shelf.bytes();
  return total + sizeof(Extras) + extras->history.bytes() + extras->trail.size();
}

ContextId Contexts::add(const Key& key) {
  if (2 * size() >= slots_.size()) grow();
  if (vacant_.empty()) {
    vacant_.push_back(static_cast<ContextId>(pool_.size()));
    pool_.emplace_back();
  }
  const ContextId id = vacant_.back();
  vacant_.pop_back();
  pool_[id].key = key;
  place({key.hash, id});
  return id;
}

void Contexts::remove(ContextId id) {
  Context& context = pool_[id];
  std::size_t hole = context.key.hash & mask_;
  while (slots_[hole].id != id) hole = (hole + 1) & mask_;
  // Later slots move up unless that would put them before their home, so no tombstones are needed.
  for (std::size_t i = (hole + 1) & mask_; slots_[i].id != kNoContext; i = (i + 1) & mask_) {
    if (((i - slots_[i].hash) & mask_) >= ((i - hole) & mask_)) slots_[std::exchange(hole, i)] = slots_[i];
  }
  slots_[hole] = {};

  if (context.runs.capacity() > kSpareRuns) std::vector<Run>{}.swap(context.runs);
  context.oldest = 0;
  context.newest = 0;
  context.extras.reset();
  vacant_.push_back(id);
}

void Contexts::place(Slot slot) {
  std::size_t i = slot.hash & mask_;
  while (slots_[i].id != kNoContext) i = (i + 1) & mask_;
  slots_[i] = slot;
}

void Contexts::grow() {
  const std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(2 * slots_.size()));
  mask_ = slots_.size() - 1;
  for (const Slot slot : old) {
    if (slot.id != kNoContext) place(slot);
  }
}

}  // namespace ep::pattern
