#include "operators/summarize/summarize.hpp"

#include <fmt/format.h>

#include <utility>

#include "operators/types/key_spelling.hpp"
#include "sql/value/json.hpp"

namespace ep::operators {
namespace {

constexpr std::size_t kMostSpare = 16;
// Set in the sequence of an expiry, so that of two timers with one time the end of a delay comes first.
constexpr std::uint64_t kAfterClosings = std::uint64_t{1} << 63;

}  // namespace

Summarize::Summarize(const Options& options, const sql::Language& language)
    : options_(options),
      rules_(options.updates, language, projection_),
      key_({language, projection_}, "--key", {&options.key, 1}),
      complete_when_(
          sql::Compiler{language, projection_, &rules_}.predicate("--complete-when", options.complete_when)) {
  if (options.expire && *options.expire <= Duration::zero())
    throw UsageError{"--expire must be longer than 0"};
  if (options.emit == Emit::kFinal && rules_.has_member("incomplete")) {
    throw UsageError{"with --emit final, the name incomplete marks a summary that did not complete"};
  }
  rules_.reset(blank_, {});
}

// The updates read the summary too, so all of the event has to wait for its turn.
void Summarize::route(const Event& event, Router& router) {
  const std::string_view key = key_.evaluate(event);
  if (key_.has_null()) throw RecordError{fmt::format("--key is NULL: {}", excerpt(options_.key))};
  StateWriter& payload = router.send(key);
  write_event(payload, event);
  event.fields->save(payload, projection_.nodes().size());
  payload.text(json_of(key_.values().front(), text_));
}

void Summarize::on_arrival(StateReader& payload, OpenSummary& open, Step& step) {
  Event event = read_event(payload);
  fields_.restore(payload, event.object, projection_.nodes().size());
  event.fields = &fields_;
  const bool is_new = open.summary.id.empty();
  if (is_new) {
    if (!spare_.empty()) {
      open.summary = std::move(spare_.back());
      spare_.pop_back();
    }
    rules_.reset(open.summary, payload.text());
    open.last_event = step.rank();
  }
  try {
    update(event, open, step);
  } catch (const RecordError& error) {
    step.reject(event, error.what());
    if (is_new) forget(open, step);
  }
}

void Summarize::update(const Event& event, OpenSummary& open, Step& step) {
  rules_.draft(open.summary, event);
  const bool completes = !open.closing && complete_when_.holds(event);
  rules_.commit(open.summary);
  if (completes && options_.delay == Duration::zero()) {
    ++completed_;
    write(open, false, step);
    return forget(open, step);
  }
  if (options_.emit == Emit::kEvery) write(open, false, step);
  if (open.summary.newest && options_.emit == Emit::kFinal &&
      (!open.hold.time() || event.time >= step.watermark())) {
    open.hold.set(holds_, step.watermark());
  }
  if (completes) open.closing = Rank{timer_for(step.time() + options_.delay), step.sequence()};
  if (options_.expire) open.last_event = step.rank();
  step.set_timer(next_timer(open));
}

Rank Summarize::next_timer(const OpenSummary& open) const {
  const EventTime expiry = options_.expire ? timer_for(open.last_event.time + *options_.expire) : kEndOfTime;
  const std::uint64_t sequence = open.last_event.sequence | (options_.expire ? kAfterClosings : 0);
  if (open.closing && *open.closing < Rank{expiry, sequence}) return *open.closing;
  return {expiry, sequence};
}

void Summarize::on_timer(OpenSummary& open, Step& step) {
  // Those that the end of the input closes go oldest first, whatever they were waiting for.
  if (step.finality() == Finality::kUndecided && step.is_after_input() && step.time() < kEndOfTime) {
    return step.set_timer({kEndOfTime, open.last_event.sequence});
  }
  ++(open.closing ? completed_ : incomplete_);
  if (options_.emit == Emit::kFinal) write(open, !open.closing, step);
  forget(open, step);
}

// After late events, or events without a time, its newest may be behind a watermark that has been passed on.
void Summarize::write(const OpenSummary& open, bool incomplete, Step& step) {
  text_.clear();
  rules_.append_members(text_, open.summary);
  text_.append(incomplete ? R"(,"incomplete":true})" : "}");
  std::optional<EventTime> time = open.summary.newest;
  if (time) raise_to(*time, open.hold.time().value_or(step.watermark()));
  step.emit({.object = text_.view(), .time = time});
}

void Summarize::forget(OpenSummary& open, Step& step) {
  if (spare_.size() < kMostSpare) spare_.push_back(std::move(open.summary));
  step.forget();
}

void Summarize::save_state(const OpenSummary& open, StateWriter& out) const {
  open.summary.save(out);
  open.last_event.save(out);
  out.optional_time(open.hold.time());
  out.flag(open.closing.has_value());
  if (open.closing) open.closing->save(out);
}

void Summarize::restore_state(OpenSummary& open, StateReader& in) {
  open.summary = blank_;
  open.summary.restore(in);
  open.last_event = Rank::restore(in);
  if (const std::optional<EventTime> held_at = in.optional_time()) open.hold.set(holds_, *held_at);
  if (in.flag()) open.closing = Rank::restore(in);
}

void Summarize::absorb(KeyedLogic& replica) {
  auto& other = static_cast<Summarize&>(replica);
  completed_ += std::exchange(other.completed_, 0);
  incomplete_ += std::exchange(other.incomplete_, 0);
}

void Summarize::on_end(Ending /*ending*/, std::size_t keys, Output& out) {
  if (options_.emit == Emit::kFinal && keys > 0)
    out.warn(fmt::format("the open summaries ({}) were not written", keys));
}

void Summarize::report(Stats& stats, std::size_t keys, std::size_t /*waiting_events*/) const {
  stats.add("open", keys);
  stats.add("completed", completed_);
  stats.add("incomplete", incomplete_);
}

std::string Summarize::show_key(std::string_view key) const { return types::show_key(key); }

std::string Summarize::advice_on_size() const {
  return fmt::format("{}--expire closes those that fall quiet", options_.expire ? "A shorter " : "");
}

void Summarize::save(StateWriter& out) const {
  out.number(completed_);
  out.number(incomplete_);
}

void Summarize::restore(StateReader& in) {
  completed_ = in.number();
  incomplete_ = in.number();
}

}  // namespace ep::operators
