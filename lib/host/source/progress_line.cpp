#include "host/source/progress_line.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "connect/io/file.hpp"
#include "core/base/size.hpp"

namespace ep::source {
namespace {

constexpr Duration kBeforeFirst = std::chrono::seconds{1};
constexpr Duration kBetween = std::chrono::milliseconds{250};

// The cursor goes back to the start, so that anything else written to the terminal takes the line's place.
void draw(const std::string& text) { io::write_stderr(fmt::format("\r\x1b[K{}\r", text)); }

}  // namespace

std::string describe_progress(Feed::Progress progress, double rate) {
  const auto amount = [&](std::uint64_t count) {
    return progress.in_bytes ? format_size(count) : std::to_string(count);
  };
  const std::uint64_t done = std::min(progress.done, progress.total);
  std::string text = fmt::format(
      "{} of {}{} ({}%), {}/s", amount(done), amount(progress.total), progress.in_bytes ? "" : " messages",
      100 * done / std::max<std::uint64_t>(progress.total, 1), amount(static_cast<std::uint64_t>(rate)));
  if (rate < 1) return text;
  const auto seconds =
      static_cast<std::int64_t>(std::ceil(static_cast<double>(progress.total - done) / rate));
  return fmt::format("{}, {} left", text,
                     format_duration(std::chrono::seconds{std::max<std::int64_t>(seconds, 1)}));
}

ProgressLine::ProgressLine(ProcessingTime now)
    : enabled_(::isatty(STDERR_FILENO) == 1), due_(now + kBeforeFirst) {}

void ProgressLine::update(std::string_view activity, const Feed& feed, ProcessingTime now) {
  if (!enabled_ || (now < due_ && activity == activity_)) return;
  const std::optional<Feed::Progress> progress = feed.progress();
  if (!progress) return;
  if (activity != activity_) {
    activity_ = activity;
    began_ = now;
    done_before_ = progress->done;
    due_ = std::max(due_, now + kBetween);
    return;
  }
  const double seconds = static_cast<double>((now - began_).count()) / 1e9;
  const double rate = static_cast<double>(progress->done - std::min(done_before_, progress->done)) / seconds;
  draw(fmt::format("ep-source: {} {}", activity, describe_progress(*progress, rate)));
  shown_ = true;
  due_ = now + kBetween;
}

void ProgressLine::clear() {
  if (shown_) draw({});
  shown_ = false;
}

}  // namespace ep::source
