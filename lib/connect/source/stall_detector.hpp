// Notices when one split has been holding a live source's watermark back, so that the user can be told which.
#pragma once

#include <map>
#include <optional>

#include "connect/source/split_watermarks.hpp"

namespace ep::source {

class StallDetector {
 public:
  struct Stall {
    SplitId split;
    // How far its events are behind those of the others. Nothing if it has stopped moving instead.
    std::optional<Duration> behind;
  };

  explicit StallDetector(SplitWatermarks& splits) : splits_(splits) {}

  void on_event(SplitId split) {
    if (split == suspect_) last_event_at_ = clock_;
  }
  // `elapsed` has gone by with the source ready to read. A split is reported again only after a long while.
  std::optional<Stall> pass_time(Duration elapsed);

 private:
  std::optional<Stall> judge(SplitId id) const;

  SplitWatermarks& splits_;
  Duration clock_{};
  std::optional<SplitId> suspect_;
  Duration suspected_at_{};
  Duration last_event_at_{};
  std::map<SplitId, Duration> next_report_at_;
};

}  // namespace ep::source
