#include "operators/join/join.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include "operators/types/key_spelling.hpp"

namespace ep::join {
namespace {

// Events with a NULL key wait here until their range has passed. No other key is empty.
constexpr std::string_view kNullKey;

// An event whose end gives no result is freed up to this much later, so that one timer serves many events.
constexpr Duration kFreeingDelay = std::chrono::milliseconds{250};

}  // namespace

Join::Join(Options options, const sql::Language& language)
    : options_(std::move(options)),
      expressions_(language, projection_),
      classifier_(options_.names, options_.types, expressions_),
      condition_(options_, language, projection_),
      results_(options_),
      diagnosis_(options_, condition_) {
  if (options_.deleted) deleted_ = condition_.compile_for_right("--deleted", *options_.deleted);
  if (options_.tumble)
    windows_ = window::Schedule::tumbling({*options_.tumble, options_.offset, language.zone});
}

json::Usage Join::carries(const json::Usage& of_results) const {
  json::Usage usage;
  for (const std::string& name : options_.names) usage.add(of_results.inside(name));
  return usage;
}

void Join::route(const Event& event, Router& router) {
  expressions_.begin_event();
  if (!classifier_.find_types(event) || !classifier_.has_wanted_type()) return;
  for (const types::Role& role : classifier_.roles(event)) {
    for (const types::TypeId type : role.types) route_side(static_cast<Side>(type), role, event, router);
  }
}

// A payload is the side, the part, the summary, and the record.
void Join::route_side(Side side, const types::Role& role, const Event& event, Router& router) {
  const bool has_key = role.null_part == nullptr;
  if (!has_key) ++null_keys_;
  key_.clear();
  key_.append(has_key ? role.key : kNullKey);

  const bool is_version = options_.latest && side == kRight;
  std::string failure;
  const bool is_deletion = is_version && deletes(event, failure);
  const std::string_view summary =
      has_key && !is_deletion ? condition_.examine(side, event, key_, failure) : "";
  Part part = Part::kCandidate;
  if (summary.empty()) part = options_.is_outer(side) && !is_deletion ? Part::kUnmatchable : Part::kDeletion;
  if (!failure.empty()) {
    // Without it, an event would pass for unmatched, or an older version for the latest.
    if (!is_version && (summary.empty() || !options_.is_outer(other(side)))) throw RecordError{failure};
    router.reject(failure);
    part = summary.empty() ? Part::kDeletion : Part::kDoubtful;
  }
  // A version that is never written still replaces the one before it.
  if (part == Part::kDeletion && !(is_version && has_key)) return;

  StateWriter& out = router.send(key_.view());
  out.choice(side);
  out.choice(part);
  if (part == Part::kDeletion) return;
  out.text(summary);
  write_record(side, part == Part::kDoubtful, event, out);
}

bool Join::deletes(const Event& version, std::string& failure) const {
  try {
    return deleted_ && deleted_->holds(version);
  } catch (const RecordError& error) {
    failure = error.what();
    return false;
  }
}

// A record is the object, whether it is doubtful, and if so or if pairs are tested, its place and columns.
void Join::write_record(Side side, bool is_doubtful, const Event& event, StateWriter& out) {
  const bool is_ever_written = options_.kind != Kind::kAnti || side == kLeft || is_doubtful;
  out.text(is_ever_written ? nesting_.put_inside(event.object) : "");
  out.flag(is_doubtful);
  if (!is_doubtful && !condition_.tests_pairs()) return;
  out.number(event.input);
  out.number(event.line);
  condition_.write_columns(side, event, out);
}

void Join::on_arrival(StateReader& payload, State& state, Step& step) {
  const Side side = payload.choice(kRight);
  const Part part = payload.choice(Part::kDeletion);
  const bool is_version = options_.latest && side == kRight && step.key() != kNullKey;
  if (is_version && !state[kRight].empty()) release_oldest(kRight, state[kRight], step);
  if (part == Part::kDeletion) return schedule(state, step);

  for (const Side each : kSides) {
    HeldEvents& events = state[each];
    while (is_freed_quietly(each) && !events.empty() && events.front().deadline < step.time())
      events.pop_front();
  }
  HeldEvent& event = arriving_;
  event.deadline = deadline_of(side, step);
  event.arrival = step.rank();
  event.data.assign(payload.rest());
  event.is_matched = part == Part::kDoubtful;
  if (part != Part::kUnmatchable) {
    diagnosis_.note_event(side, step.key(), step.time());
    if (!options_.latest) find_partners(side, event, state[other(side)], step);
  }
  if (options_.kind == Kind::kAnti && side == kLeft && event.is_matched) return;
  // With only --after, a right event can have no partner after its own time. The same goes for the reverse.
  if (is_freed_quietly(side) && event.deadline == step.time() && !step.may_have_twin()) {
    if (state[kLeft].empty() && state[kRight].empty()) step.forget();
    return;
  }
  const bool moves_timer = state[side].empty() && (options_.latest || timer_for(side, event) < state.timer);
  state[side].push_back(event);
  if (moves_timer) schedule(state, step);
}

void Join::on_timer(State& state, Step& step) {
  for (const Side side : kSides) {
    HeldEvents& events = state[side];
    while (!events.empty() && events.front().deadline <= step.time()) {
      if (options_.latest && side == kLeft) find_partners(kLeft, events.front(), state[kRight], step);
      release_oldest(side, events, step);
    }
  }
  schedule(state, step);
}

EventTime Join::deadline_of(Side side, const Step& step) {
  const EventTime time = step.time();
  if (windows_) return windows_->place(time).first_end - Duration{1};
  if (side == kLeft) return time + options_.after.value_or(Duration{});
  if (!options_.latest) return time + options_.before.value_or(Duration{});
  // Nothing would ever replace a version without a key.
  if (step.key() == kNullKey) return time;
  return options_.before ? time + *options_.before : kEndOfTime;
}

EventTime Join::timer_for(Side side, const HeldEvent& event) const {
  return is_freed_quietly(side) ? event.deadline + kFreeingDelay : event.deadline;
}

// Calls `visit(position)` for each of `others` that may be a partner, perhaps twice, until that returns
// false.
template <typename Visit>
void Join::search(Side side, const HeldEvent& event, HeldEvents& others, const Visit& visit) {
  for (std::size_t alternative = 0; alternative < condition_.alternatives(); ++alternative) {
    const std::optional<Bounds> own = bounds_in(event.summary(), alternative);
    const auto may_match = [&](const Bounds& bounds) {
      return side == kLeft ? condition_.may_hold(alternative, *own, bounds)
                           : condition_.may_hold(alternative, bounds, *own);
    };
    if (own && !others.search(alternative, *own, may_match, visit)) return;
  }
}

void Join::find_partners(Side side, HeldEvent& event, HeldEvents& others, Step& step) {
  if (others.empty() || event.summary().empty()) return;
  if (!others.front().summary().empty()) diagnosis_.note_candidates();
  const auto is_partner = [&](std::size_t position) {
    if (!try_pair(side, event.record(), others[position].record(), step)) return false;
    return event.is_matched = others[position].is_matched = true;
  };
  // One partner settles the fate of a left event.
  const bool is_anti = options_.kind == Kind::kAnti;
  if (is_anti && side == kLeft) return search(side, event, others, std::not_fn(is_partner));

  candidates_.clear();
  search(side, event, others, [&](std::size_t position) {
    candidates_.push_back(position);
    return true;
  });
  std::ranges::sort(candidates_);
  candidates_.erase(std::ranges::unique(candidates_).begin(), candidates_.end());
  for (const std::size_t position : candidates_) {
    if (is_partner(position) && is_anti) others.retire(position);
  }
}

// A pair for which --where fails counts as a match, since nothing proves that its events had no partner.
bool Join::try_pair(Side side, std::string_view record, std::string_view other_record, Step& step) {
  std::array<std::string_view, 2> objects;
  Event place;
  bool has_doubt = false;
  for (const Side each : {other(side), side}) {
    StateReader in{each == side ? record : other_record};
    objects[each] = in.text();
    const bool is_doubtful = in.flag();
    has_doubt |= is_doubtful;
    if (!is_doubtful && !condition_.tests_pairs()) continue;
    place.input = in.number();
    place.line = in.number();
    condition_.set_columns(each, in);
  }
  try {
    if (condition_.tests_pairs() && !condition_.holds()) return false;
    if (has_doubt)
      throw RecordError{"one event of this pair is rejected, so it is not known whether they match"};
  } catch (const RecordError& error) {
    results_.reject_pair(objects, place, error.what(), step);
    return true;
  }
  diagnosis_.close();
  if (options_.kind != Kind::kAnti) results_.write_pair(objects, step);
  return true;
}

void Join::release_oldest(Side side, HeldEvents& events, Step& step) {
  const HeldEvent& oldest = events.front();
  if (!oldest.is_matched && options_.is_outer(side)) {
    results_.write_unmatched(side, StateReader{oldest.record()}.text(), oldest.arrival, step);
  }
  events.pop_front();
}

void Join::schedule(State& state, Step& step) const {
  if (state[kLeft].empty() && state[kRight].empty()) return step.forget();
  state.timer = kEndOfTime;
  for (const Side side : kSides) {
    if (!state[side].empty()) state.timer = std::min(state.timer, timer_for(side, state[side].front()));
  }
  if (state.timer < kEndOfTime || options_.is_outer(kRight)) {
    step.set_timer(state.timer);
  } else {
    step.cancel_timer();
  }
}

// What is left without a partner in a window has the time of its last whole millisecond.
EventTime Join::output_watermark(EventTime watermark) const {
  if (!windows_ || watermark == kEndOfTime) return watermark;
  return floor_to_millisecond(watermark);
}

void Join::absorb(KeyedLogic& replica) {
  auto& join = static_cast<Join&>(replica);
  classifier_.census().absorb(join.classifier_.census());
  results_.absorb(join.results_);
  diagnosis_.absorb(join.diagnosis_);
  null_keys_ += std::exchange(join.null_keys_, 0);
}

void Join::on_live_check(Duration since_first_event, Output& out) {
  classifier_.census().check_live(since_first_event, out);
}

void Join::on_end(Ending ending, std::size_t /*keys*/, Output& out) {
  if (ending != Ending::kCut && results_.undecided() > 0) {
    out.warn(
        fmt::format("{} had no partner when the input ended, but still had time for one; see \"undecided\"",
                    count_of(results_.undecided(), "event")));
  }
}

void Join::give_hints(Output& out) {
  types::Census& census = classifier_.census();
  census.warn_of_missing(out);
  if (census.has_occurred(kLeft) && census.has_occurred(kRight)) diagnosis_.explain(out);
}

void Join::report(Stats& stats, std::size_t keys, std::size_t waiting_events) const {
  results_.report(stats);
  stats.add("null_keys", null_keys_);
  stats.add("keys", keys);
  stats.add("buffered", waiting_events);
}

std::string Join::advice_on_size() const {
  return std::string{options_.latest ? "Let old versions expire with --before" : "Use a shorter range"} +
         ", or drop properties earlier with ep-transform --keep";
}

std::string Join::show_key(std::string_view key) const {
  return key == kNullKey ? "null" : types::show_key(key);
}

void Join::restore(StateReader& in) {
  classifier_.census().restore(in);
  diagnosis_.close();
}

void Join::save_state(const State& state, StateWriter& out) const {
  for (const HeldEvents& events : state.sides) {
    out.number(events.end() - events.begin());
    for (std::size_t i = events.begin(); i < events.end(); ++i) {
      const HeldEvent& event = events[i];
      out.time(event.deadline);
      event.arrival.save(out);
      out.text(event.summary());
      out.text(event.record());
      out.flag(event.is_matched);
    }
  }
}

void Join::restore_state(State& state, StateReader& in) {
  for (HeldEvents& events : state.sides) {
    for (std::size_t left = in.count(); left > 0; --left) {
      HeldEvent event{in.time(), Rank::restore(in)};
      StateWriter data;
      data.text(in.text());
      data.buffer().append(in.text());
      event.data = data.bytes();
      event.is_matched = in.flag();
      events.push_back(std::move(event));
    }
  }
}

}  // namespace ep::join
