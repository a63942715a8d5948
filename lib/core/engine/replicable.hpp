// An operator whose answer to an event depends on that event alone, so that threads can share its work.
#pragma once

#include <memory>

#include "core/engine/operator.hpp"

namespace ep {

class Replicable : public Operator {
 public:
  // Its like, with working memory of its own. Null if, as it was set up, the order of events matters after
  // all.
  virtual std::unique_ptr<Operator> replicate() const = 0;
};

}  // namespace ep
