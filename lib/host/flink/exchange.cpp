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
  write_event(begin_event(0), event);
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
  routes_.clear();
  const Routes::Route& route = routes_.add(keying.logic, event);
  if (route.cause != 0) keying.out.reject(event, routes_.cause_of(route));

  Arrival arrival{.time = event.time, .reports_late = true};
  if (route.late_after != kEndOfTime) arrival.late_after = route.late_after;
  if (keying.keeps_late) {
    saved_event_.buffer().clear();
    write_event(saved_event_, event);
    arrival.event = saved_event_.bytes();
  }
  // Only the receiver knows the watermark from before a restart.
  const bool may_be_late = progress_.watermark == kBeginningOfTime ||
                           has_passed(std::max(progress_.watermark, progress_.idle_time), route.late_after);
  if (route.sends == 0 && arrival.late_after && may_be_late) arrival.save(begin_event(0));
  for (std::size_t i = 0; i < route.sends; ++i, arrival.reports_late = false) {
    const Routes::Send send = routes_.send_of(route, i);
    arrival.key = send.key.bytes;
    arrival.payload = send.payload;
    arrival.save(begin_event(send.key.group()));
  }
}

StateWriter& Exchange::begin_record(Outlet& task, BatchRecord kind) {
  StateWriter& out = task.next_record();
  if (out.bytes().empty()) head_.save(out);
  out.choice(kind);
  return out;
}

StateWriter& Exchange::begin_event(std::size_t key_group) {
  StateWriter& out = begin_record(tasks_[key_group * tasks_.size() / kKeyGroups], BatchRecord::kEvent);
  out.text(origin_.view());
  return out;
}

void Exchange::write(const Control& control) {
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
  send_progress();
}

void Exchange::send_progress() {
  progress_.sent_at = io::now();
  for (Outlet& task : tasks_) progress_.save(begin_record(task, BatchRecord::kProgress));
  has_unsent_progress_ = false;
}

// The receivers remember the newest event time, so that this side has no state to save.
void Exchange::flush() {
  if (has_unsent_progress_) send_progress();
  for (Outlet& task : tasks_) task.flush();
}

}  // namespace ep::flink
