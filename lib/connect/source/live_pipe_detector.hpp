// Tells a live pipe, such as `tail -f`, from a slow replay: its events have caught up with the wall clock,
// and have stayed there for a while. A replay that was taken for live would lose its older events as late.
#pragma once

#include <optional>

#include "connect/source/options.hpp"

namespace ep::source {

class LivePipeDetector {
 public:
  // An event that is older than this by the wall clock has not caught up.
  static constexpr Duration kRecent = std::chrono::minutes{1};

  void observe(EventTime time, EventTime wall) {
    if (time >= wall - kRecent) {
      old_in_a_row_ = 0;
      ++recent_;
    } else if (++old_in_a_row_ >= 2) {
      // One old event may be a stray, but two in a row are a replay.
      has_replayed_ = true;
      recent_ = 0;
      recent_for_ = {};
    }
  }

  // `elapsed` has gone by with the source ready to read.
  void pass_time(Duration elapsed) {
    if (recent_ > 0) recent_for_ += elapsed;
  }

  // The wait costs nothing, since the watermark would be as far behind. A lone recent event in a replay may
  // be a stray too, so it must be the last for longer.
  bool is_live() const { return recent_for_ >= (has_replayed_ && recent_ == 1 ? 2 : 1) * kLiveLateness; }
  bool is_catching_up() const { return recent_ > 0; }

 private:
  std::uint64_t recent_ = 0;
  std::uint64_t old_in_a_row_ = 0;
  bool has_replayed_ = false;
  Duration recent_for_{};
};

}  // namespace ep::source
