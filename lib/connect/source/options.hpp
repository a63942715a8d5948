// What ep-source is told, whether it reads files or Kafka.
#pragma once

#include <optional>

#include "connect/source/events/options.hpp"
#include "core/base/time.hpp"

namespace ep::source {

// The lateness that a live input starts with, unless --lateness says otherwise.
inline constexpr Duration kLiveLateness = std::chrono::seconds{5};
// The results of another pipeline arrive this long after their time: its lateness, a checkpoint and a commit.
inline constexpr Duration kDelayOfResults = kLiveLateness + std::chrono::seconds{2};

struct Lateness {
  enum class Kind { kUnsaid, kDuration, kAll };

  Kind kind = Kind::kUnsaid;
  Duration duration{};
};

// When events and watermarks are written.
struct Timing {
  Lateness lateness;
  Duration idle = std::chrono::seconds{5};
  Duration max_ahead = std::chrono::seconds{1};
  bool skip_missing = false;
  bool sort = false;
  std::optional<double> speed;
  Duration checkpoint_every = std::chrono::seconds{1};
};

struct Options {
  EventOptions events;
  Timing timing;
  std::size_t prescan_threads = 1;

  // Whether a saved stream gets new watermarks in place of its own.
  bool retimes_streams() const { return events.time || timing.lateness.kind != Lateness::Kind::kUnsaid; }
};

}  // namespace ep::source
