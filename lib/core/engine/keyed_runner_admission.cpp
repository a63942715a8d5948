// The part of KeyedRunner that routes events, judges their lateness, ranks them and hands them to partitions.
#include <algorithm>
#include <utility>

#include "core/engine/keyed_runner.hpp"

namespace ep {
namespace {

// Events count as state while they wait for their step, so a batch is a small part of --max-state.
constexpr std::uint64_t kBatchesInLimit = 32;

}  // namespace

[[gnu::flatten]] void KeyedRunner::on_event(const Event& event, ProcessingTime now, Output& out) {
  now_ = now;
  if (!progress_.order) [[unlikely]] {
    flush(out);
    settle_order(event);
  }
  if (info_.live && !first_event_at_) live_check_due_ = *(first_event_at_ = now) + kBetweenLiveChecks;
  progress_.gate.on_record(event.input, now);
  if (info_.events_last_until_flush && partitions_.size() > 1) {
    return deferred_events_.push_back({&event, may_combine(event)});
  }
  if (needs_.combines && partitions_.size() == 1 && handle_early(event)) return;
  admit(event, routes_.front(), route(event, may_combine(event), 0), out);
  if (routes_.front().bytes() > memory_.limit() / kBatchesInLimit) flush(out);
}

// The event keeps the rank that it would have had in the queue.
inline bool KeyedRunner::handle_early(const Event& event) {
  if (event.time ? !may_combine(event) : needs_.untimed == Needs::Untimed::kRefused) return false;
  std::uint64_t& sequence = progress_.sequences[event.input];
  if (!partitions_.front()->handle_early(event, {arrival_time(event), sequence})) return false;
  progress_.gate.on_event(event.input, /*is_rejected=*/false);
  ++sequence;
  return true;
}

inline const Routes::Route& KeyedRunner::route(const Event& event, bool may_combine, std::size_t replica) {
  Routes& routes = routes_[replica];
  KeyedLogic& logic = partitions_[replica]->logic();
  if (!event.time && needs_.untimed == Needs::Untimed::kRefused)
    return routes.add_rejected("the event has no time");
  return may_combine ? routes.add_or_combine(logic, event) : routes.add(logic, event);
}

[[gnu::noinline]] void KeyedRunner::settle_order(const Event& first) {
  const bool is_timed = first.time || progress_.gate.progress() > kBeginningOfTime;
  if (!is_timed && needs_.untimed != Needs::Untimed::kAccepted) throw MissingTime{};
  progress_.order = is_timed ? needs_.order : Needs::Order::kWallClock;
  if (!is_by_wall_clock()) progress_.clock = progress_.gate.progress();
}

// Each replica routes a run of the events. They are then admitted in order, with the watermarks between them.
void KeyedRunner::route_deferred(Output& out) {
  std::vector<DeferredEvent> events = std::exchange(deferred_events_, {});
  const std::vector<DeferredMark> marks = std::exchange(deferred_marks_, {});
  const Runs runs{events.size(), partitions_.size()};
  info_.threads->for_each(runs.count(), [&](std::size_t run) {
    for (const DeferredEvent& deferred : runs.of(events, run))
      route(*deferred.event, deferred.may_combine, run);
    routes_[run].seal(partitions_[run]->logic());
  });
  auto mark = marks.begin();
  for (std::size_t run = 0, admitted = 0; run < runs.count(); ++run) {
    Routes& routes = routes_[run];
    for (std::size_t index = 0; const DeferredEvent& deferred : runs.of(events, run)) {
      admit(*deferred.event, routes, routes[index++], out);
      for (++admitted; mark != marks.end() && mark->events_before == admitted; ++mark) {
        take_mark(mark->mark, mark->is_idle);
      }
    }
    admitted_bytes_ += routes.bytes();
    if (admitted_bytes_ > memory_.limit() / kBatchesInLimit) catch_up(out);
  }
  events.clear();
  events.swap(deferred_events_);
}

inline void KeyedRunner::admit(const Event& event, Routes& routes, const Routes::Route& route, Output& out) {
  const EventTime time = arrival_time(event);
  progress_.gate.on_event(event.input, route.cause != 0 && route.sends == 0);
  if (!passes_lateness(event, route, out)) {
    progress_.sequences[event.input] += route.sends;
    return;
  }
  if (route.cause != 0) [[unlikely]] {
    catch_up(out);
    out.reject(event, routes.cause_of(route));
  }
  if (is_by_event_time() && event.time && *event.time < time) return admit_behind(event, routes, route, time);
  for (std::size_t i = 0; i < route.sends; ++i)
    routes.admit(route, i, time, progress_.sequences[event.input]++);
}

[[gnu::noinline]] void KeyedRunner::admit_behind(const Event& event, Routes& routes,
                                                 const Routes::Route& route, EventTime time) {
  const MemoryAccount::Scope charged{&memory_};
  for (std::size_t i = 0; i < route.sends; ++i) {
    const Routes::Send send = routes.send_of(route, i);
    partition_of(send.key.group())
        .enqueue(PackedRank{{time, progress_.sequences[event.input]++}}, send.key,
                 payload_of_late_event(event, send.payload));
  }
}

// One time in the far future would stop the event clock for good. If it is real, a watermark will say so.
inline bool KeyedRunner::is_stray(EventTime time) const {
  const EventTime tomorrow = wall_time() + std::chrono::days{1};
  return time > tomorrow && progress_.clock != kBeginningOfTime && progress_.clock <= wall_time();
}

// Moves the clock.
inline EventTime KeyedRunner::arrival_time(const Event& event) {
  if (event.time) raise_to(progress_.newest, *event.time);
  if (is_by_wall_clock()) {
    raise_to(progress_.clock, wall_time());
  } else if (event.time && (is_by_event_time() || !is_stray(*event.time))) {
    raise_to(progress_.clock, *event.time);
  }
  if (!is_by_event_time() || !event.time) return progress_.clock;
  EventTime time = *event.time;
  raise_to(time, progress_.gate.progress_of(event.input));
  return time;
}

inline bool KeyedRunner::passes_lateness(const Event& event, const Routes::Route& route, Output& out) {
  if (!event.time) return true;
  const EventTime watermark = progress_.gate.progress_of(event.input);
  const bool is_refused = has_passed(watermark, *event.time) && !needs_.takes_late && route.sends > 0;
  if (!is_refused && !has_passed(watermark, route.late_after)) return true;
  catch_up(out);
  out.late(event, watermark - *event.time);
  logic().on_late(event, watermark - *event.time, out);
  return !is_refused;
}

void KeyedRunner::drop_passive_sends() {
  EventTime needed_until = kBeginningOfTime;
  for (const auto& partition : partitions_)
    raise_to(needed_until, partition->logic().passive_matters_until());
  const EventTime progress = progress_.gate.progress();
  if (!is_by_event_time() || needed_until >= progress) return;
  for (Routes& routes : routes_)
    routes.drop_passive(PackedRank{{needed_until + Duration{1}}}, PackedRank{{progress}});
}

// Each partition takes the admitted events of its keys.
void KeyedRunner::hand_over() {
  partitions_.front()->handle_postponed();
  routes_.front().seal(logic());
  if (std::ranges::none_of(routes_, &Routes::has_admitted)) return;
  drop_passive_sends();
  info_.threads->for_each(partitions_.size(), [&](std::size_t i) {
    const MemoryAccount::Scope charged{&memory_};
    for (const Routes& routes : routes_) {
      routes.for_each_admitted([&](const PackedRank& rank, const HashedKey& key, std::string_view payload) {
        if (index_of_partition(key.group()) == i) partitions_[i]->enqueue(rank, key, payload);
      });
    }
  });
  for (Routes& routes : routes_) routes.note_handed_over();
  admitted_bytes_ = 0;
}

}  // namespace ep
