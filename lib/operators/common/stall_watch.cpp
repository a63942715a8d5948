#include "operators/common/stall_watch.hpp"

#include <fmt/format.h>

#include "core/base/text.hpp"
#include "core/time/rfc3339.hpp"

namespace ep::operators {

using namespace std::chrono_literals;

void StallWatch::start(const StreamInfo& info) {
  names_ = info.input_names;
  last_heard_.resize(names_.size());
  told_.resize(names_.size());
  // A healthy live source may say nothing for 5s before it says that it is idle.
  patience_ = info.live ? 6s : 4s;
}

void StallWatch::check(const Watermarks& watermarks, std::string_view waiting, ProcessingTime now,
                       Output& out) {
  due_.reset();
  if (waiting.empty() || watermarks.combined() != standing_at_) {
    standing_at_ = watermarks.combined();
    standing_since_ = now;
  }
  const std::optional<std::size_t> input = watermarks.holding_back();
  if (waiting.empty() || !input || told_[*input]) return;
  due_ = now + kInterval;
  if (now - standing_since_ + kInterval < patience_ || !is_to_blame(*input, watermarks, now)) return;

  told_[*input] = true;
  const std::string state = standing_at_ == kBeginningOfTime
                                ? "it has sent no watermark yet"
                                : "its watermark stays at " + calendar::format_rfc3339(watermarks.of(*input));
  out.warn(fmt::format(
      "input {} holds time back, with {} waiting: {}. "
      "A live source needs --lateness, and a quiet one is passed only in --mode real-time, after its --idle",
      printable(names_[*input]), waiting, state));
}

// An input that is busy, and behind no other, may just be a large file whose watermark comes at its end.
bool StallWatch::is_to_blame(std::size_t input, const Watermarks& watermarks, ProcessingTime now) const {
  for (std::size_t other = 0; other < watermarks.size(); ++other) {
    if (watermarks.of(other) > watermarks.of(input)) return true;
  }
  return now - last_heard_[input] >= patience_;
}

}  // namespace ep::operators
