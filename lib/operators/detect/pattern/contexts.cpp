#include "operators/detect/pattern/contexts.hpp"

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
  if (vacant_.empty()) {
    vacant_.push_back(static_cast<ContextId>(pool_.size()));
    pool_.emplace_back();
  }
  const ContextId id = vacant_.back();
  vacant_.pop_back();
  overwrite(pool_[id].key.json, key.json);
  pool_[id].key.hash = key.hash;
  index_.insert(key.hash, id);
  return id;
}

void Contexts::remove(ContextId id) {
  Context& context = pool_[id];
  index_.erase(context.key.hash, id);
  if (context.runs.capacity() > kSpareRuns) std::vector<Run>{}.swap(context.runs);
  context.oldest = 0;
  context.newest = 0;
  context.extras.reset();
  vacant_.push_back(id);
}

}  // namespace ep::pattern
