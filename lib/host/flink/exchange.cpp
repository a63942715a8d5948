#include "host/flink/exchange.hpp"

#include "connect/io/clock.hpp"
#include "core/engine/watermarks.hpp"

namespace ep::flink {

Exchange::Exchange(FrameWriter& java, std::size_t node, std::size_t tasks, BatchHead head,
                   const Buffer& origin, std::optional<Keying> keying)
    : head_(head), origin_(origin), keying_(std::move(keying)) {
  if (keying_) needs_ = keying_->logic.needs();
  // Flink gives key group g to task g * tasks / kKeyGroups, and a batch is addressed by a task's first group.
  for (std::size_t task = 0; task < tasks; ++task)
    tasks_.emplace_back(java, node, (task * kKeyGroups + tasks - 1) / tasks);
}

void Exchange::write(const Event& event) {
  if (event.time) raise_to(progress_.newest, *event.time);
  has_unsent_progress_ = true;
  if (std::exchange(progress_.is_idle, false)) send_progress();
  if (keying_) return route(event, *keying_);
  write_event(begin_event(0, origin_.view()), event);
}

void Exchange::route(Event event, Keying& keying) {
  keying.out.count_input();
  // Only a tool that takes events as they come can do without their times. The others would use the clock.
  if (!event.time && needs_.order == Needs::Order::kEventTime) {
    if (!has_had_time_) throw UsageError{keying.out.settings().tool + ": " + MissingTime{}.what()};
    return keying.out.reject(event, "the event has no time");
  }
  has_had_time_ = true;
  event.input = head_.input;
  event.fields = keying.scanner.scan(event.object);
  if (needs_.combines_in_any_order && !keying.keeps_late && combine(event)) return;
  // Its fields still point into the whole text, but routing only reads them and copies the object.
  if (keying.pruner) event.object = keying.pruner->prune(event.object);
  routes_.clear();
  const Routes::Route& route = routes_.add(keying.logic, event);
  if (route.cause != 0) keying.out.reject(event, routes_.cause_of(route));
  if (route.sends > 0 && event.time && !keying.keeps_late && keying.logic.is_superfluous(event))
    return skip(*event.time, needs_.takes_late ? route.late_after : *event.time);

  Arrival arrival{.time = event.time, .events = 1};
  if (route.late_after != kEndOfTime) arrival.late_after = route.late_after;
  if (keying.keeps_late) {
    saved_event_.buffer().clear();
    write_event(saved_event_, event);
    arrival.event = saved_event_.bytes();
  }
  // Only the receiver knows the watermark from before a restart.
  const bool may_be_late = progress_.watermark == kBeginningOfTime ||
                           has_passed(std::max(progress_.watermark, progress_.idle_time), route.late_after);
  if (route.sends == 0 && arrival.late_after && may_be_late) arrival.save(begin_event(0, origin_.view()));
  for (std::size_t i = 0; i < route.sends; ++i, arrival.events = 0) {
    const Routes::Send send = routes_.send_of(route, i);
    arrival.key = send.key.bytes;
    arrival.payload = send.payload;
    arrival.save(begin_event(send.key.group(), origin_.view()));
  }
}

// Only the receiver can tell whether the event is late, so it still gets a count.
void Exchange::skip(EventTime time, EventTime late_after) {
  if (skipped_.late_after != late_after) send_skipped();
  skipped_ = {.time = time, .events = skipped_.events + 1, .late_after = late_after};
}

void Exchange::send_skipped() {
  if (skipped_.events > 0) std::exchange(skipped_, {}).save(begin_event(0, {}));
}

bool Exchange::combine(const Event& event) {
  if (has_passed(progress_.watermark, *event.time)) {
    if (has_unsent_watermark_) send_progress();
    return false;
  }
  if (!keying_->logic.combine(event, combined_.size())) return false;
  combined_origins_.append(origin_.view());
  combined_.push_back({*event.time, combined_origins_.size()});
  return true;
}

void Exchange::send_combined() {
  keying_->logic.send_combined([&](const KeyedLogic::Combined& partial) {
    const auto [time, origin_end] = combined_[partial.handle];
    const std::size_t origin_begin = partial.handle == 0 ? 0 : combined_[partial.handle - 1].origin_end;
    payload_.buffer().clear();
    begin_payload(payload_).buffer().append(partial.payload);
    const std::string_view origin = combined_origins_.view().substr(origin_begin, origin_end - origin_begin);
    Arrival{time, partial.key, payload_.bytes(), partial.events, partial.late_after}.save(
        begin_event(HashedKey{partial.key}.group(), origin));
  });
  combined_.clear();
  combined_origins_.clear();
}

StateWriter& Exchange::begin_record(Outlet& task, BatchRecord kind) {
  StateWriter& out = task.next_record();
  if (out.bytes().empty()) head_.save(out);
  out.choice(kind);
  return out;
}

StateWriter& Exchange::begin_event(std::size_t key_group, std::string_view origin) {
  StateWriter& out = begin_record(tasks_[key_group * tasks_.size() / kKeyGroups], BatchRecord::kEvent);
  out.text(origin);
  return out;
}

void Exchange::write(const Control& control) {
  if (is_tombstone(control) && !keying_)
    return begin_record(tasks_.front(), BatchRecord::kTombstone).text(control.unknown_inside);
  switch (control.kind) {
    case Control::Kind::kWatermark:
      if (control.time <= progress_.watermark) return;
      progress_.watermark = control.time;
      has_had_time_ = true;
      break;
    case Control::Kind::kIdle: raise_to(progress_.idle_time, control.time); break;
    case Control::Kind::kEnd: progress_.ending = control.ending; break;
    default: return;
  }
  progress_.is_idle = control.kind == Control::Kind::kIdle;
  has_unsent_watermark_ = control.kind == Control::Kind::kWatermark && !combined_.empty();
  if (!has_unsent_watermark_) send_progress();
}

void Exchange::send_progress() {
  if (needs_.combines_in_any_order) send_combined();
  send_skipped();
  progress_.sent_at = io::now();
  for (Outlet& task : tasks_) progress_.save(begin_record(task, BatchRecord::kProgress));
  has_unsent_progress_ = has_unsent_watermark_ = false;
}

// The receivers remember the newest event time, so that this side has no state to save.
void Exchange::flush() {
  if (has_unsent_progress_) send_progress();
  for (Outlet& task : tasks_) task.flush();
}

}  // namespace ep::flink
