#include "operators/merge/merge.hpp"

#include <fmt/format.h>

#include "core/base/size.hpp"
#include "core/json/text.hpp"
#include "core/json/walk.hpp"

namespace ep::operators {
namespace {

// Neither plain JSON Lines nor a pipe of events without times says whether it is live. It counts as live once
// others have waited this long.
constexpr Duration kPlainTimeout = std::chrono::seconds{1};

}  // namespace

// What else `_ep` holds stays as it is.
Event StreamNamer::named(const Event& event) {
  const std::string_view name = event.input < names_.size() ? std::string_view{names_[event.input]} : "";
  if (name.empty() || name == event.stream) return event;
  Event renamed = event;
  renamed.stream = name;
  if (event.envelope.empty()) return renamed;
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
  renamed.envelope = envelope_.view();
  return renamed;
}

void Merge::on_start(const StreamInfo& info, Output& /*out*/) {
  is_framed_ = info.framed;
  is_finite_ = info.finite;
  interleaves_ = !info.live && !info.incremental;
  interleaver_ = Interleaver{info.input_names.size()};
  gate_ = InputGate{info};
}

void Merge::on_event(const Event& event, ProcessingTime now, Output& out) {
  gate_.on_record(event.input, now);
  const Event named = namer_.named(event);
  const std::size_t held = interleaver_.size();
  take({.input = event.input, .event = &named}, out);
  // The clock starts when an event is first held, and again whenever the input that it waits for delivers.
  const bool may_be_live = !is_finite_ && (!is_framed_ || !event.time);
  if (may_be_live && (held == 0 || interleaver_.size() <= held)) plain_timeout_ = now + kPlainTimeout;
}

void Merge::on_watermark(Mark mark, ProcessingTime now, Output& out) {
  gate_.on_record(mark.input, now);
  take({Record::Kind::kWatermark, mark.input, mark.time}, out);
}

void Merge::on_idle(Mark mark, ProcessingTime now, Output& out) {
  // That is how a pipe says that it has turned live.
  if (interleaves_ && !is_finite_) stop_interleaving(out);
  if (options_.mode == Needs::Idle::kIgnored) return;
  gate_.on_record(mark.input, now);
  take({Record::Kind::kIdle, mark.input, mark.time}, out);
}

// It keeps its place among the events of its input.
void Merge::on_tombstone(const Control& tombstone, std::size_t input, Output& out) {
  const Event members{.object = tombstone.unknown_inside};
  take({.kind = Record::Kind::kTombstone, .input = input, .event = &members}, out);
}

void Merge::on_input_end(std::size_t input, Ending ending, Output& out) {
  if (ending == Ending::kComplete) take({Record::Kind::kComplete, input}, out);
}

void Merge::take(const Record& record, Output& out) {
  if (!interleaves_) return apply(record, out);
  interleaver_.push(record, [&](const Record& next) { apply(next, out); });
  if (interleaver_.bytes() <= options_.max_state) return;
  throw Failure{fmt::format("the records that wait for input {} outgrew --max-state ({})",
                            gate_.slowest_input(), format_size(options_.max_state))};
}

void Merge::stop_interleaving(Output& out) {
  interleaves_ = false;
  interleaver_.flush([&](const Record& next) { apply(next, out); });
}

void Merge::apply(const Record& record, Output& out) {
  switch (record.kind) {
    case Record::Kind::kEvent: return pass(*record.event, out);
    case Record::Kind::kTombstone: return out.control({.unknown_inside = std::string{record.event->object}});
    case Record::Kind::kWatermark: gate_.on_watermark({record.time, record.input}); break;
    case Record::Kind::kIdle: gate_.on_idle({record.time, record.input}); break;
    case Record::Kind::kComplete: gate_.on_complete(record.input); break;
  }
  if (gate_.watermark() != kBeginningOfTime) out.watermark(gate_.watermark());
  // Time that only an idle record vouches for is passed on as idle, so that the next tool can choose its
  // --mode.
  if (gate_.progress() > std::max(gate_.watermark(), idle_written_))
    out.idle(idle_written_ = gate_.progress());
}

void Merge::pass(const Event& event, Output& out) {
  const EventTime reached = gate_.progress_of(event.input);
  if (event.time && options_.diverts_late && has_passed(reached, *event.time))
    return out.late(event, reached - *event.time);
  if (event.time) raise_to(newest_, *event.time);
  out.event(event);
}

std::optional<ProcessingTime> Merge::deadline() const {
  return waits_for_plain_input() ? plain_timeout_ : gate_.stall_check_due();
}

void Merge::on_timer(ProcessingTime now, Output& out) {
  if (waits_for_plain_input() && *plain_timeout_ <= now) stop_interleaving(out);
  gate_.check_for_stall(interleaver_.size() == 0 ? "" : count_of(interleaver_.size(), "record"), now, out);
}

void Merge::on_end(Ending ending, Output& out) {
  if (ending == Ending::kCut) return;
  stop_interleaving(out);
  if (ending == Ending::kComplete && is_framed_ && newest_ != kBeginningOfTime)
    out.watermark(gate_.end_of_data(newest_));
}

void Merge::save(StateWriter& out) const {
  gate_.save(out);
  out.time(newest_);
  interleaver_.save(out);
}

void Merge::restore(StateReader& in) {
  gate_.restore(in);
  idle_written_ = gate_.progress();
  newest_ = in.time();
  interleaver_.restore(in);
}

}  // namespace ep::operators
