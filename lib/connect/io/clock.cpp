#include "connect/io/clock.hpp"

namespace ep::io {

ProcessingTime now() {
  const auto steady = [] { return Duration{std::chrono::steady_clock::now().time_since_epoch()}; };
  static const Duration kOffset = Duration{std::chrono::system_clock::now().time_since_epoch()} - steady();
  return ProcessingTime{kOffset + steady()};
}

}  // namespace ep::io
