// The contexts that have something to remember, by key: a flat table with linear probing over a pool.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "pattern/crowd.hpp"
#include "pattern/history.hpp"
#include "pattern/key.hpp"
#include "pattern/run.hpp"

namespace ep::pattern {

using ContextId = std::uint32_t;
inline constexpr ContextId kNoContext = ~ContextId{0};

// Asks the processor to load an object of up to two cache lines.
template <typename T>
void prefetch(const T& object) {
  __builtin_prefetch(&object);
  __builtin_prefetch(reinterpret_cast<const char*>(&object + 1) - 1);
  // Without this, GCC finds that a function which only prefetches has no effect, and drops the calls to it.
  asm volatile("");
}

struct Context {
  // What the plainest patterns do without.
  struct Extras {
    Crowd crowd;
    History history;
    std::string trail;  // See Conditions::link().
  };

  Key key;
  std::vector<Run> runs;
  // The ends of its list in the StartLog. `oldest` is 0 while that is empty.
  StartId oldest = 0;
  StartId newest = 0;
  std::unique_ptr<Extras> extras;

  Extras& with_extras() { return *(extras ? extras : extras = std::make_unique<Extras>()); }
  bool is_crowded() const { return extras && !extras->crowd.empty(); }
  bool has_runs() const { return !runs.empty() || is_crowded(); }
  // Without its starts.
  std::size_t bytes() const;
};

class Contexts {
 public:
  std::size_t size() const { return pool_.size() - vacant_.size(); }
  // References die at the next add().
  Context& operator[](ContextId id) { return pool_[id]; }
  const Context& operator[](ContextId id) const { return pool_[id]; }

  ContextId find(const Key& key) const {
    for (std::size_t i = key.hash & mask_;; i = (i + 1) & mask_) {
      const Slot slot = slots_[i];
      if (slot.id == kNoContext) return kNoContext;
      if (slot.hash == key.hash && is_same_key(pool_[slot.id].key.json, key.json)) return slot.id;
    }
  }
  // For prefetching: the context that find() will most likely give, told from the table alone.
  const Context* guess(const Key& key) const {
    std::size_t i = key.hash & mask_;
    while (slots_[i].id != kNoContext && slots_[i].hash != key.hash) i = (i + 1) & mask_;
    return slots_[i].id == kNoContext ? nullptr : &pool_[slots_[i].id];
  }
  void prefetch_slot(const Key& key) const { prefetch(slots_[key.hash & mask_]); }

  // `key` is new.
  ContextId add(const Key& key);
  // The context stays readable, with `oldest` 0, until its number is used again.
  void remove(ContextId id);

  // In no particular order.
  template <typename Visit>
  void for_each(Visit visit) const {
    for (const Context& context : pool_) {
      if (context.oldest != 0) visit(context);
    }
  }

 private:
  static constexpr std::size_t kFirstSlots = 64;

  struct Slot {
    std::uint32_t hash = 0;
    ContextId id = kNoContext;
  };

  void place(Slot slot);
  void grow();

  std::vector<Slot> slots_{kFirstSlots};
  std::size_t mask_ = kFirstSlots - 1;
  std::vector<Context> pool_;
  std::vector<ContextId> vacant_;
};

}  // namespace ep::pattern
