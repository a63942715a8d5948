// Takes events from an input in batches, and shows them to a Foresighted operator first.
#pragma once

#include <span>
#include <vector>

#include "core/engine/foresighted.hpp"
#include "core/engine/operator.hpp"
#include "host/run/input.hpp"

namespace ep::run {

class Scout {
 public:
  explicit Scout(Operator& op) : op_(dynamic_cast<Foresighted*>(&op)) {}

  // The ordinary events that come next, or none if the operator has no use for that. They are the caller's to
  // process before it reads on, and die at the next call.
  std::span<const Event> gather(Input& input) {
    return op_ != nullptr && op_->wants_foresight() ? take_batch(input) : std::span<const Event>{};
  }

 private:
  std::span<const Event> take_batch(Input& input);

  Foresighted* op_;
  std::vector<Event> events_;
  std::vector<json::Fields> fields_;
};

}  // namespace ep::run
