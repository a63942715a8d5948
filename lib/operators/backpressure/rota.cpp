#include "operators/backpressure/rota.hpp"

#include <algorithm>

namespace ep::run {

Rota::Rota(std::size_t outputs, std::vector<Duration> steps) : steps_(std::move(steps)), outputs_(outputs) {}

std::optional<std::size_t> Rota::take_turn(ProcessingTime now) {
  for (std::size_t tried = 0; tried < outputs_.size(); ++tried) {
    const std::size_t output = next_;
    if (++next_ == outputs_.size()) next_ = 0;
    if (!is_resting(output, now)) return output;
  }
  return std::nullopt;
}

void Rota::rest(std::size_t output, ProcessingTime now) {
  Standing& standing = outputs_[output];
  standing.until = now + steps_[std::min(standing.rests, steps_.size() - 1)];
  if (standing.rests++ == 0) ++troubled_;
}

void Rota::reset(std::size_t output) {
  if (outputs_[output].rests > 0) --troubled_;
  outputs_[output] = {};
}

Duration Rota::longest_step() const { return *std::max_element(steps_.begin(), steps_.end()); }

}  // namespace ep::run
