#include "host/source/emitter.hpp"

#include <algorithm>
#include <utility>

#include "connect/io/clock.hpp"
#include "connect/io/signals.hpp"

namespace ep::source {
namespace {

// Half of what the stream promises, so that the sizes below may be rough.
constexpr std::uint64_t kBytesPerWatermark = 32 * kKiB;
constexpr std::uint64_t kEnvelopeBytes = 64;

// How often the watermark moves while --speed waits for the next event.
constexpr Duration kPaceStep = std::chrono::milliseconds{100};

Duration scale(Duration duration, double factor) {
  return Duration{static_cast<Int128>(static_cast<double>(duration.count()) * factor)};
}

}  // namespace

void Emitter::event(const Event& event) {
  if (is_due(event) || (event.time && splits_.is_late(*event.time))) watermark();
  if (sort_ && !has_passed(written_, required_time(event))) {
    held_.push(*event.time).assign(event);
    held_until_ = std::max(held_until_, *event.time);
    if (speed_) watermark();
    return;
  }
  if (sort_ && *event.time < written_ && !std::exchange(warned_of_late_, true)) {
    out_.warn("--sort: an event is late, so it and any like it are written out of order; raise --lateness");
  }
  if (speed_) keep_pace(required_time(event), splits_.watermark());
  write(event);
}

// Counts the event. Returns whether a watermark should come before it.
bool Emitter::is_due(const Event& event) {
  const std::uint64_t size =
      event.object.size() + event.stream.size() + event.envelope.size() + kEnvelopeBytes;
  bytes_since_watermark_ += size;
  if (bytes_since_watermark_ <= kBytesPerWatermark) return false;
  bytes_since_watermark_ = size;
  return true;
}

void Emitter::watermark() {
  const EventTime watermark = splits_.watermark();
  release(watermark, watermark);
  write_watermark(watermark);
}

// A reader may take the time for a watermark, so nothing older can stay held.
void Emitter::idle(EventTime time) {
  watermark();
  release(time, written_);
  out_.idle(time);
  ends_with_watermark_ = false;
}

void Emitter::release_all() { release(kEndOfTime, written_); }

void Emitter::complete(EventTime newest) {
  raise_to(newest, written_);
  release(kEndOfTime, newest);
  if (newest == kBeginningOfTime || (ends_with_watermark_ && written_ == newest)) return;
  written_ = newest;
  out_.control({.kind = Control::Kind::kWatermark, .time = newest});
}

// Sorted events carry the watermark along, as far as `watermark`.
void Emitter::release(EventTime until, EventTime watermark) {
  held_.release(until, [&](EventTime time, const StoredEvent& stored) {
    const Event event = stored.view();
    if (is_due(event)) write_watermark(std::min(time, watermark));
    if (speed_) keep_pace(time, watermark);
    write(event);
  });
}

void Emitter::write(const Event& event) {
  out_.event(event);
  ends_with_watermark_ = false;
}

void Emitter::write_watermark(EventTime time) {
  if (time <= written_) return;
  written_ = time;
  // A reader can tell the lateness of one split from its events, but not that of several.
  if (splits_.size() > 1 && splits_.lateness()) out_.note_lateness(0, *splits_.lateness());
  out_.watermark(time);
  ends_with_watermark_ = true;
}

// Time moves on between events too, so that an absence is reported when it would have been live.
void Emitter::keep_pace(EventTime time, EventTime watermark) {
  if (!pace_) pace_ = Pace{time, io::now(), time};
  const Duration step = std::max(scale(kPaceStep, *speed_), Duration{1});
  while (pace_->reached < time && !io::stop_requested()) {
    pace_->reached = std::min(pace_->reached + step, time);
    wait_for(pace_->reached);
    write_watermark(std::min(pace_->reached, watermark));
  }
}

void Emitter::wait_for(EventTime time) {
  const ProcessingTime due = pace_->began + scale(time - pace_->first, 1 / *speed_);
  if (due <= io::now()) return;
  out_.wait({}, due);
  out_.tick(due);
}

void Emitter::save(StateWriter& out) const {
  out.time(written_);
  out.number(bytes_since_watermark_);
  out.flag(ends_with_watermark_);
  out.time(held_until_);
  held_.save(out);
}

void Emitter::restore(StateReader& in) {
  written_ = in.time();
  bytes_since_watermark_ = in.number();
  ends_with_watermark_ = in.flag();
  held_until_ = in.time();
  held_.restore(in);
}

}  // namespace ep::source
