// Tells, once for each input, when that input keeps everything else waiting.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/engine/operator.hpp"
#include "core/engine/watermarks.hpp"

namespace ep::operators {

class StallWatch {
 public:
  void start(const StreamInfo& info);

  // Call whenever a record comes.
  void note(std::size_t input, ProcessingTime now) {
    last_heard_[input] = now;
    if (!due_) due_ = now + kInterval;
  }

  std::optional<ProcessingTime> deadline() const { return due_; }
  // Call at deadline(). `waiting` says what is held up, such as "3 events", and is empty if nothing is.
  void check(const Watermarks& watermarks, std::string_view waiting, ProcessingTime now, Output& out);

 private:
  static constexpr Duration kInterval = std::chrono::seconds{1};

  bool is_to_blame(std::size_t input, const Watermarks& watermarks, ProcessingTime now) const;

  std::vector<std::string> names_;
  std::vector<ProcessingTime> last_heard_;
  std::vector<bool> told_;
  Duration patience_{};
  std::optional<ProcessingTime> due_;
  // The combined watermark has stood here since then, at least.
  EventTime standing_at_ = kEndOfTime;
  ProcessingTime standing_since_{};
};

}  // namespace ep::operators
