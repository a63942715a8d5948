// An operator that looks each event up in a state too large for the cache. It is shown events some time
// before they come, so that it can prefetch.
#pragma once

#include <span>

#include "core/stream/event.hpp"

namespace ep {

class Foresighted {
 public:
  virtual ~Foresighted() = default;

  // Whether looking ahead would pay just now.
  virtual bool wants_foresight() const = 0;
  // Must neither change any result nor throw.
  virtual void foresee(std::span<const Event> events) = 0;
};

}  // namespace ep
