#include "connect/kafka/writer_watch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "connect/io/clock.hpp"
#include "core/time/rfc3339.hpp"

namespace ep::kafka {
namespace {

constexpr std::chrono::milliseconds kBetweenQuestions{500};
// A healthy pipeline is up to 15s behind the clock. The gap between the two keeps the notes from alternating.
constexpr Duration kFarBehind = std::chrono::seconds{40};
constexpr Duration kCaughtUp = std::chrono::seconds{20};

std::string what_holds(const Writer& writer) {
  const Progress& progress = writer.progress;
  if (io::now() - progress.reported_at < kCaughtUp) {
    if (progress.watermark == kBeginningOfTime) return "a pipeline that writes it has no watermark yet";
    return fmt::format("a pipeline that writes it has got only as far as {}",
                       calendar::format_rfc3339(progress.watermark));
  }
  return fmt::format(
      "a pipeline that writes it has not run since {}; if that is replaced or gone for good, delete the "
      "consumer group {}",
      calendar::format_rfc3339(EventTime{progress.reported_at.time_since_epoch()}), printable(writer.group));
}

}  // namespace

WriterWatch::WriterWatch(const Subscription& subscription, bool is_live, std::optional<Duration> most_lag,
                         Warn warn)
    : writers_(subscription), most_lag_(most_lag), warn_(std::move(warn)) {
  if (most_lag == Duration{}) return;
  ask({});
  if (!is_live) return;
  thread_ = std::jthread{[this](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      ask(stop);
      std::unique_lock lock{mutex_};
      stopped_.wait_for(lock, stop, kBetweenQuestions, [] { return false; });
    }
  }};
}

void WriterWatch::ask(const std::stop_token& stop) {
  std::optional<Writer> slowest = writers_.find_slowest(stop);
  const ProcessingTime now = io::now();
  EventTime time = slowest ? slowest->progress.watermark : kEndOfTime;
  if (most_lag_) raise_to(time, EventTime{now.time_since_epoch() - *most_lag_});
  const std::scoped_lock lock{mutex_};
  slowest_ = std::move(slowest);
  if (time != limit_.time) limit_ = {time, now};
}

WriterWatch::Limit WriterWatch::limit() const {
  const std::scoped_lock lock{mutex_};
  return limit_;
}

void WriterWatch::report(ProcessingTime wanted) {
  std::unique_lock lock{mutex_};
  // It is normal for a writer that has just started to have no watermark.
  const bool is_starting = limit_.time == kBeginningOfTime;
  const Duration lag = is_starting ? wanted - std::min(limit_.known_at, slowest_->progress.reported_at)
                                   : wanted.time_since_epoch() - limit_.time.time_since_epoch();
  std::string note;
  if (reported_topic_ && lag < kCaughtUp) {
    note = fmt::format("topic {} no longer holds time back", *std::exchange(reported_topic_, std::nullopt));
  } else if (!reported_topic_ && lag > kFarBehind) {
    reported_topic_ = slowest_->topic;
    note = fmt::format("time is held back by topic {}: {}", slowest_->topic, what_holds(*slowest_));
  }
  lock.unlock();
  if (!note.empty()) warn_(note);
}

}  // namespace ep::kafka
