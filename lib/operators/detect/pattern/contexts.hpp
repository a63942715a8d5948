// The contexts that have something to remember, by key.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "core/base/hash_index.hpp"
#include "operators/detect/pattern/crowd.hpp"
#include "operators/detect/pattern/history.hpp"
#include "operators/detect/pattern/key.hpp"
#include "operators/detect/pattern/run.hpp"

namespace ep::pattern {

using ContextId = HashIndex::Id;
inline constexpr ContextId kNoContext = HashIndex::kNone;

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

  Extras& with_extras() {
    if (!extras) extras = std::make_unique<Extras>();
    return *extras;
  }
  bool is_crowded() const { return extras && !extras->crowd.empty(); }
  bool has_runs() const { return !runs.empty() || is_crowded(); }
  // Without its starts.
  std::size_t bytes() const;
};

class Contexts {
 public:
  std::size_t size() const { return index_.size(); }
  // References die at the next add().
  Context& operator[](ContextId id) { return pool_[id]; }
  const Context& operator[](ContextId id) const { return pool_[id]; }

  ContextId find(const Key& key) const {
    return index_.find(key.hash, [&](ContextId id) { return is_same_key(pool_[id].key.json, key.json); });
  }
  // For prefetching: the context that find() will most likely give, or else any.
  const Context& guess(const Key& key) const { return pool_[index_.guess(key.hash)]; }
  void prefetch_slot(const Key& key) const { index_.prefetch_slot(key.hash); }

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
  HashIndex index_;
  // Never empty, so that there is always a guess.
  std::vector<Context> pool_ = std::vector<Context>(1);
  std::vector<ContextId> vacant_ = {0};
};

}  // namespace ep::pattern
