#include "operators/merge/merge.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/size.hpp"
#include "core/base/text.hpp"
#include "core/json/text.hpp"
#include "core/json/walk.hpp"

namespace ep::operators {
namespace {

using namespace std::chrono_literals;
using Kind = Interleaver::Record::Kind;

// Plain JSON Lines does not say whether it is live. It counts as live once others have waited this long.
constexpr Duration kPlainPatience = 1s;

}  // namespace

void Merge::on_start(const StreamInfo& info, Output& /*out*/) {
  info_ = info;
  const std::size_t inputs = info.input_names.size();
  options_.names.resize(inputs);
  interleaves_ = !options_.sort && !info.live;
  interleaver_ = Interleaver{inputs};
  watermarks_ = progress_ = Watermarks{inputs};
  stall_watch_.start(info);
}

void Merge::on_event(const Event& event, ProcessingTime now, Output& out) {
  stall_watch_.note(event.input, now);
  const Event named = renamed(event);
  const std::size_t held = interleaver_.size();
  take({.input = event.input, .event = &named}, out);
  // The clock starts when an event is first held, and again whenever the input that it waits for delivers.
  if (!info_.framed && (held == 0 || interleaver_.size() <= held)) {
    plain_patience_ends_ = now + kPlainPatience;
  }
}

// What else `_ep` holds stays as it is.
Event Merge::renamed(const Event& event) {
  const std::string& name = options_.names[event.input];
  if (name.empty() || name == event.stream) return event;
  Event named = event;
  named.stream = name;
  if (event.envelope.empty()) return named;
  envelope_.clear();
  envelope_.push_back('{');
  for (const json::Member& member : json::Members{event.envelope}) {
    if (member.is_named("stream")) continue;
    if (envelope_.size() > 1) envelope_.push_back(',');
    envelope_.append(member.text());
  }
  json::append_key(envelope_, "stream");
  json::append_quoted(envelope_, name);
  envelope_.push_back('}');
  named.envelope = envelope_.view();
  return named;
}

void Merge::on_watermark(Mark mark, ProcessingTime now, Output& out) {
  stall_watch_.note(mark.input, now);
  take({Kind::kWatermark, mark.input, mark.time}, out);
}

void Merge::on_idle(Mark mark, ProcessingTime now, Output& out) {
  if (options_.mode == IdleMode::kEventTime) return;
  stall_watch_.note(mark.input, now);
  take({Kind::kIdle, mark.input, mark.time}, out);
}

void Merge::on_input_end(std::size_t input, Ending ending, Output& out) {
  if (ending == Ending::kComplete && !watermarks_.has_ended(input)) take({Kind::kComplete, input}, out);
}

void Merge::take(const Record& record, Output& out) {
  if (interleaves_) {
    interleaver_.push(record, [&](const Record& next) { apply(next, out); });
  } else {
    apply(record, out);
  }
  check_state();
}

void Merge::stop_interleaving(Output& out) {
  interleaves_ = false;
  interleaver_.flush([&](const Record& next) { apply(next, out); });
}

void Merge::apply(const Record& record, Output& out) {
  switch (record.kind) {
    case Kind::kEvent: return pass(*record.event, out);
    case Kind::kWatermark:
      watermarks_.advance(record.input, record.time);
      progress_.advance(record.input, record.time);
      break;
    case Kind::kIdle: progress_.advance(record.input, record.time); break;
    case Kind::kComplete:
      watermarks_.end(record.input);
      progress_.end(record.input);
      break;
  }
  advance(out);
}

void Merge::pass(const Event& event, Output& out) {
  if (!event.time && !options_.sort) return out.event(event);
  const EventTime time = required_time(event);
  const EventTime reached = progress_.of(event.input);
  if (has_passed(reached, time) && (options_.sort || options_.diverts_late)) {
    return out.late(event, reached - time);
  }
  newest_ = std::max(newest_, time);
  if (!options_.sort) return out.event(event);
  StoredEvent& stored = unsorted_.push(time, event.input);
  stored.assign(event);
  unsorted_bytes_ += stored.bytes();
}

// Time that only an idle record vouches for is passed on as idle, so that the next tool can choose its
// --mode.
void Merge::advance(Output& out) {
  const EventTime reached = progress_.combined();
  release(reached, out);
  if (watermarks_.combined() != kBeginningOfTime) out.watermark(watermarks_.combined());
  if (reached > watermarks_.combined() && reached > written_) out.idle(reached);
  written_ = reached;
}

void Merge::release(EventTime watermark, Output& out) {
  unsorted_.release(watermark, [&](EventTime /*time*/, const StoredEvent& event) {
    unsorted_bytes_ -= event.bytes();
    out.event(event.view());
  });
}

bool Merge::waits_for_plain_input() const { return interleaver_.size() > 0 && plain_patience_ends_; }

std::optional<ProcessingTime> Merge::deadline() const {
  return waits_for_plain_input() ? plain_patience_ends_ : stall_watch_.deadline();
}

void Merge::on_timer(ProcessingTime now, Output& out) {
  if (waits_for_plain_input() && *plain_patience_ends_ <= now) stop_interleaving(out);
  const std::size_t held = interleaver_.size() + unsorted_.size();
  stall_watch_.check(progress_, held == 0 ? "" : count_of(held, "record"), now, out);
}

void Merge::on_end(Ending ending, Output& out) {
  if (ending == Ending::kCut) return;
  stop_interleaving(out);
  release(kEndOfTime, out);
  if (ending == Ending::kComplete && info_.framed && newest_ != kBeginningOfTime) out.watermark(newest_);
}

void Merge::check_state() const {
  if (interleaver_.bytes() + unsorted_bytes_ <= options_.max_state) return;
  throw Failure{fmt::format("the records that wait for input {} outgrew --max-state ({})",
                            printable(info_.input_names[progress_.holding_back().value_or(0)]),
                            format_size(options_.max_state))};
}

void Merge::save(StateWriter& out) const {
  watermarks_.save(out);
  progress_.save(out);
  out.time(newest_);
  interleaver_.save(out);
  unsorted_.save(out);
}

void Merge::restore(StateReader& in) {
  watermarks_.restore(in);
  progress_.restore(in);
  if (watermarks_.size() != options_.names.size() || progress_.size() != watermarks_.size()) {
    StateReader::fail();
  }
  written_ = progress_.combined();
  newest_ = in.time();
  interleaver_.restore(in);
  unsorted_.restore(in);
  unsorted_.for_each([&](const StoredEvent& event) { unsorted_bytes_ += event.bytes(); });
}

}  // namespace ep::operators
