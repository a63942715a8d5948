// Whose turn it is among the outputs of ep-backpressure, and which of them rest. No I/O and no clock.
#pragma once

#include <optional>
#include <vector>

#include "core/base/time.hpp"

namespace ep::run {

class RoundRobin {
 public:
  // `steps` are the lengths of an output's first rest, its second in a row, and so on. The last one repeats.
  RoundRobin(std::size_t outputs, std::vector<Duration> steps);

  // The next output in the round that is not resting, if any.
  std::optional<std::size_t> take_turn(ProcessingTime now);

  void rest(std::size_t output, ProcessingTime now);
  // After a timely write: the next rest will be the first again.
  void reset(std::size_t output);

  ProcessingTime rests_until(std::size_t output) const { return outputs_[output].until; }
  bool is_resting(std::size_t output, ProcessingTime now) const { return now < rests_until(output); }
  // If not, no output rests, whatever the time.
  bool has_trouble() const { return troubled_ > 0; }
  Duration longest_step() const;

 private:
  struct Rests {
    std::size_t count = 0;  // In a row.
    ProcessingTime until{};
  };

  std::vector<Duration> steps_;
  std::vector<Rests> outputs_;
  std::size_t next_ = 0;
  std::size_t troubled_ = 0;
};

}  // namespace ep::run
