#include "operators/backpressure/round_robin.hpp"

#include <algorithm>

namespace ep::run {

RoundRobin::RoundRobin(std::size_t outputs, std::vector<Duration> steps)
    : steps_(std::move(steps)), outputs_(outputs) {}

std::optional<std::size_t> RoundRobin::take_turn(ProcessingTime now) {
  for (std::size_t tried = 0; tried < outputs_.size(); ++tried) {
    const std::size_t output = next_;
    if (++next_ == outputs_.size()) next_ = 0;
    if (!is_resting(output, now)) return output;
  }
  return std::nullopt;
}

void RoundRobin::rest(std::size_t output, ProcessingTime now) {
  Rests& rests = outputs_[output];
  rests.until = now + steps_[std::min(rests.count, steps_.size() - 1)];
  if (rests.count++ == 0) ++troubled_;
}

void RoundRobin::reset(std::size_t output) {
  if (outputs_[output].count > 0) --troubled_;
  outputs_[output] = {};
}

Duration RoundRobin::longest_step() const { return *std::max_element(steps_.begin(), steps_.end()); }

}  // namespace ep::run
