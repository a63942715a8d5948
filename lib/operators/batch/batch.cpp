#include "operators/batch/batch.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace ep::operators {
namespace {

// Enough for the brackets and for `_ep`, apart from the stream's name.
constexpr std::size_t kFramingBytes = 80;

}  // namespace

Batch::Batch(const Options& options) : options_(options), name_("--as", parse_name("--as", options.as)) {}

// On a live stream, the timeout is there to bound a real delay.
void Batch::on_start(const StreamInfo& info) {
  if (options_.clock == Clock::kAutomatic && info.live) options_.clock = Clock::kWall;
  nesting_ = Nesting{info.framed};
}

Needs Batch::needs() const {
  Needs needs = needs_on(options_.clock, Needs::Order::kEventClock);
  needs.has_keys = false;
  return needs;
}

void Batch::route(const Event& event, Router& router) {
  StateWriter& payload = router.send("");
  payload.text(nesting_.put_inside(event.object));
  payload.optional_time(event.time);
  payload.text(event.stream);
}

void Batch::on_arrival(StateReader& payload, OpenBatch& batch, Step& step) {
  const Event event{.object = payload.text(), .time = payload.optional_time(), .stream = payload.text()};
  batch_ = &batch;
  const std::size_t size = batch.text.size() + event.object.size() + batch.stream.size() + kFramingBytes;
  if (batch.count > 0 && size > options_.max_record) write(batch, step);

  if (batch.count == 0) {
    batch.text.push_back('{');
    name_.append_to(batch.text);
    batch.text.push_back('[');
    batch.stream = event.stream;
    step.set_timer(options_.timeout ? timer_for(step.time() + *options_.timeout) : kEndOfTime);
  } else {
    batch.text.push_back(',');
    if (event.stream != batch.stream) batch.stream.clear();
  }
  batch.text.append(event.object);
  if (event.time) batch.oldest = std::min(batch.oldest, *event.time);
  batch.newest = std::max(batch.newest, event.time);
  if (++batch.count >= options_.count) write(batch, step);
}

void Batch::write(OpenBatch& batch, Step& step) {
  batch.text.append("]}");
  step.emit({.object = batch.text.view(), .time = batch.newest, .stream = batch.stream});
  step.cancel_timer();
  batch.count = 0;
  batch.text.clear();
  batch.oldest = kEndOfTime;
  batch.newest.reset();
}

EventTime Batch::output_watermark(EventTime watermark) const {
  return batch_ == nullptr ? watermark : std::min(watermark, batch_->oldest);
}

void Batch::on_end(Ending /*ending*/, std::size_t /*keys*/, Output& out) {
  if (batch_ == nullptr || batch_->count == 0) return;
  out.warn(fmt::format("an open batch of {} was not written", count_of(batch_->count, "event")));
}

void Batch::save_state(const OpenBatch& batch, StateWriter& out) const {
  out.number(batch.count);
  out.text(batch.text.view());
  out.time(batch.oldest);
  out.optional_time(batch.newest);
  out.text(batch.stream);
}

void Batch::restore_state(OpenBatch& batch, StateReader& in) {
  batch.count = in.number();
  batch.text.append(in.text());
  batch.oldest = in.time();
  batch.newest = in.optional_time();
  batch.stream = in.text();
  batch_ = &batch;
}

}  // namespace ep::operators
