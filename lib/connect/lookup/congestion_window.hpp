// How many look-ups a server is given at once. As in TCP, the number halves when the server is overloaded,
// and grows by one for each round of answers.
#pragma once

#include <algorithm>
#include <cstdint>

namespace ep::lookup {

class CongestionWindow {
 public:
  // How often the window had been halved when a try began.
  using Epoch = std::uint64_t;

  explicit CongestionWindow(std::uint64_t most) : most_(static_cast<double>(most)), size_(most_) {}

  bool has_room() const { return static_cast<double>(in_flight_ + 1) <= size_; }
  Epoch begin_try() {
    ++in_flight_;
    return epoch_;
  }
  void end_try() { --in_flight_; }

  void on_answer() { size_ = std::min(most_, size_ + (1 / size_)); }
  // The tries that were under way together count as one sign.
  void on_overload(Epoch of_try) {
    if (of_try != epoch_) return;
    ++epoch_;
    size_ = std::max(1.0, std::min(size_, static_cast<double>(in_flight_)) / 2);
  }

 private:
  double most_;
  double size_;
  std::uint64_t in_flight_ = 0;
  Epoch epoch_ = 0;
};

}  // namespace ep::lookup
