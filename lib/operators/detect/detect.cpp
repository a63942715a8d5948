#include "operators/detect/detect.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/size.hpp"
#include "core/base/text.hpp"
#include "operators/detect/detect_trace.hpp"
#include "operators/detect/pattern/parser.hpp"

namespace ep::operators {
namespace {

using namespace std::chrono_literals;
using pattern::TermSet;

// How long a live stream may go on before a type that looks misspelt is pointed out.
constexpr Duration kSpellingPatience = 5s;

std::optional<pattern::Key> traced_key(const std::optional<std::string>& text, std::size_t parts) {
  return text ? std::optional{trace::parse_key(*text, parts)} : std::nullopt;
}

}  // namespace

std::size_t Detect::Arrival::owned_bytes() const {
  return key.json.size() +
         (details ? sizeof *details + details->payload.text_size() + details->origin.bytes() : 0);
}

void Detect::Arrival::save(StateWriter& out) const {
  out.text(key.json);
  out.number(terms);
  out.flag(details != nullptr);
  if (!details) return;
  details->payload.save(out);
  details->origin.save(out);
  out.number(details->typed);
}

void Detect::Arrival::restore(StateReader& in) {
  key.assign(in.text());
  terms = in.number();
  if (!in.flag()) return;
  details = std::make_unique<Details>();
  details->payload.restore(in);
  details->origin.restore(in);
  details->typed = in.number();
}

Detect::Detect(const sql::Language& language, Options options)
    : options_(std::move(options)),
      pattern_(pattern::parse(options_.pattern)),
      classifier_(pattern_, options_.types, language, projection_),
      conditions_(pattern_, language, projection_),
      selection_(pattern_, options_.select, options_.events, language, projection_),
      traced_(traced_key(options_.trace, classifier_.key_parts())),
      matcher_(pattern_, conditions_,
               {options_.within, options_.after_match, !selection_.empty(), traced_, options_.thresholds},
               *this),
      minds_every_event_(matcher_.minds_every_event() || traced_),
      needs_details_(conditions_.deferred() != 0 || selection_.terms() != 0),
      writer_(selection_),
      limit_(options_.max_state),
      diagnosis_(pattern_, classifier_, matcher_.openers(), options_.within) {
  MatchWriter::check_names(options_.select, options_.events);
}

void Detect::on_start(const StreamInfo& info, Output& out) {
  info_ = info;
  out_ = &out;
  watermarks_ = Watermarks{info.input_names.size()};
  stall_watch_.start(info);
}

void Detect::on_event(const Event& event, ProcessingTime now, Output& out) {
  const EventTime time = event.time ? *event.time : required_time(event);
  raise_to(newest_, time);
  stall_watch_.note(event.input, now);
  diagnosis_.count_event();
  if (info_.live && !spelling_check_) spelling_check_ = now + kSpellingPatience;
  if (!classifier_.find_types(event)) {
    ++untyped_;
    return;
  }
  if (has_passed(watermarks_.of(event.input), time)) return refuse_late(event, out);

  // All that can reject the event comes before all that remembers it.
  const auto roles = classifier_.roles(event);
  if (roles.size() == 1) return admit(event, roles[0], conditions_.screen(event, roles[0].terms));
  screened_.clear();
  for (const auto& role : roles) screened_.push_back(conditions_.screen(event, role.terms));
  for (std::size_t i = 0; i < roles.size(); ++i) admit(event, roles[i], screened_[i]);
}

inline void Detect::admit(const Event& event, const pattern::Classifier::Role& role, TermSet terms) {
  if (terms == 0 && !minds_every_event_) return;
  Arrival& arrival = waiting_.push(*event.time, event.input);
  arrival.key.assign(role.key);
  arrival.terms = terms;
  if (needs_details_ || matcher_.is_traced(arrival.key)) keep_details(event, role.terms, arrival);
  check_state(2 * sizeof arrival + arrival.owned_bytes());
}

void Detect::keep_details(const Event& event, TermSet typed, Arrival& arrival) {
  if (!arrival.details) arrival.details = std::make_unique<Arrival::Details>();
  Arrival::Details& details = *arrival.details;
  conditions_.extract(event, arrival.terms, details.payload);
  selection_.extract(event, arrival.terms, details.payload);
  const bool may_be_rejected = options_.keeps_rejected && (arrival.terms & conditions_.deferred()) != 0;
  const bool whole = may_be_rejected || matcher_.is_traced(arrival.key);
  details.origin.assign(whole ? event : Event{.object = "{}", .input = event.input, .line = event.line});
  details.typed = typed;
}

void Detect::refuse_late(const Event& event, Output& out) {
  const Duration behind = watermarks_.of(event.input) - *event.time;
  out.late(event, behind);
  if (!traced_) return;
  try {
    for (const auto& role : classifier_.roles(event)) {
      if (pattern::is_same_key(role.key, traced_->json)) write_trace(trace::describe_late(event, behind));
    }
  } catch (const RecordError&) {
    // Ignored: an event without a key is not in the traced context.
  }
}

void Detect::on_watermark(Mark mark, ProcessingTime now, Output& out) {
  stall_watch_.note(mark.input, now);
  watermarks_.advance(mark.input, mark.time);
  advance(out);
}

void Detect::on_idle(Mark mark, ProcessingTime now, Output& out) {
  if (options_.mode == IdleMode::kRealTime) on_watermark(mark, now, out);
}

void Detect::on_input_end(std::size_t input, Ending ending, Output& out) {
  if (ending != Ending::kComplete) return;
  watermarks_.end(input);
  advance(out);
}

void Detect::advance(Output& out) {
  const EventTime watermark = watermarks_.combined();
  match_waiting(watermark);
  matcher_.expire(watermark);
  writer_.flush(out);
  if (watermark != kBeginningOfTime) out.watermark(watermark);
  warn_of_commits(out);
}

void Detect::match_waiting(EventTime watermark) {
  waiting_.release(
      watermark, [this](EventTime time, Arrival& arrival) { match(time, arrival); },
      [this](const Arrival& arrival) { matcher_.prefetch_slot(arrival.key); },
      [this](const Arrival& arrival) { matcher_.prefetch_context(arrival.key); },
      [this](const Arrival& arrival) { matcher_.prefetch_runs(arrival.key); });
}

void Detect::match(EventTime time, Arrival& arrival) {
  matcher_.expire(time);
  diagnosis_.observe(arrival.key, arrival.terms, time);
  Arrival::Details* const details = arrival.details.get();
  const bool traced = details != nullptr && matcher_.is_traced(arrival.key);
  if (traced) {
    write_trace(trace::describe(pattern_, time, details->origin.view(), details->typed, arrival.terms));
  }
  const std::uint64_t lines_before = trace_lines_;

  const std::optional<std::string> failure =
      matcher_.step(time, arrival.key, arrival.terms, details != nullptr ? details->payload : no_payload_);
  if (failure && details != nullptr) out_->reject(details->origin.view(), *failure);
  if (traced && trace_lines_ == lines_before) write_trace(trace::describe_no_effect());
  check_state(matcher_.take_growth());
}

void Detect::on_match(const pattern::Match& match) {
  const bool undecided = phase_ != Phase::kRunning && pattern_.ends_in_absence();
  if (traced_ && pattern::is_same_key(match.key, traced_->json)) {
    write_trace(trace::describe(match, undecided));
  }
  diagnosis_.count_match();
  if (undecided) ++undecided_;
  if (undecided && (phase_ == Phase::kStopping || options_.at_end == AtEnd::kHold)) return;
  ++matches_;
  writer_.write(match, undecided, *out_);
}

void Detect::on_development(const Development& development) {
  write_trace(trace::describe(pattern_, development, options_.within));
}

void Detect::write_trace(const std::string& line) {
  ++trace_lines_;
  out_->warn(line);
}

// While the stall watch ticks, that is often enough for the spelling too.
std::optional<ProcessingTime> Detect::deadline() const {
  return stall_watch_.deadline() ? stall_watch_.deadline() : spelling_check_;
}

void Detect::on_timer(ProcessingTime now, Output& out) {
  std::string waiting;
  if (pattern_.ends_in_absence() && matcher_.contexts() > 0) {
    waiting = count_of(matcher_.contexts(), "context");
  }
  if (!waiting_.empty()) waiting = count_of(waiting_.size(), "event");
  stall_watch_.check(watermarks_, waiting, now, out);
  warn_of_commits(out);
  if (spelling_check_ && *spelling_check_ <= now) {
    spelling_check_.reset();
    diagnosis_.warn_of_misspellings(out);
  }
}

void Detect::warn_of_commits(Output& out) {
  if (!info_.commits_offsets || (waiting_.empty() && matcher_.contexts() == 0)) return;
  info_.commits_offsets = false;
  out.warn(
      "warning: the source commits its offsets to a --group without checkpoints, so a restart would lose the "
      "matches that are pending here; give every tool --checkpoint DIR, or export EP_CHECKPOINT=DIR");
}

void Detect::on_end(Ending ending, Output& out) {
  if (ending == Ending::kCut) return;
  warn_of_commits(out);
  if (ending == Ending::kStopped) phase_ = Phase::kStopping;
  match_waiting(kEndOfTime);
  matcher_.expire(newest_);
  const pattern::Matcher::Counters counters = matcher_.counters();
  if (pattern_.ends_in_absence()) settle_undecided(ending, out);
  writer_.flush(out);
  const EventTime last = std::max(newest_, writer_.time());
  if (ending == Ending::kComplete && info_.framed && last != kBeginningOfTime) out.watermark(last);

  if (traced_ && trace_lines_ == 0) out.warn(trace::describe_absent(*traced_));
  diagnosis_.conclude(counters, out);
}

void Detect::settle_undecided(Ending ending, Output& out) {
  if (ending == Ending::kComplete) phase_ = Phase::kUndecided;
  matcher_.expire(kEndOfTime);
  if (undecided_ == 0) return;
  const std::string count = count_of(undecided_, "absence");
  if (ending == Ending::kStopped) {
    out.warn(count + " undecided and left out, since the input was stopped");
  } else if (options_.at_end == AtEnd::kHold) {
    out.warn(count + " undecided and left out, since the input ended before the deadline; see --at-end fire");
  }
}

inline void Detect::check_state(std::size_t growth) {
  if (limit_.is_exceeded(growth, [this] { return bytes(); })) fail_for_size();
}

[[gnu::noinline]] std::size_t Detect::bytes() const {
  std::size_t total = matcher_.bytes() + waiting_.bytes();
  waiting_.for_each([&](const Arrival& arrival) { total += arrival.owned_bytes(); });
  return total;
}

void Detect::fail_for_size() const {
  struct Share {
    const pattern::Key* key = nullptr;
    std::size_t bytes = 0;
  };
  tsl::robin_map<std::uint32_t, Share> shares;
  Share largest;
  const auto add = [&](const pattern::Key& key, std::size_t bytes) {
    Share& share = shares[key.hash];
    share = {&key, share.bytes + bytes};
    if (share.bytes > largest.bytes) largest = share;
  };
  matcher_.for_each_context(add);
  waiting_.for_each(
      [&](const Arrival& arrival) { add(arrival.key, 2 * sizeof arrival + arrival.owned_bytes()); });

  std::string message = fmt::format("the state outgrew --max-state ({})", format_size(options_.max_state));
  if (largest.key != nullptr) {
    message += fmt::format(" with {}; the largest is {}, with {}", count_of(shares.size(), "context"),
                           excerpt(largest.key->json), format_size(largest.bytes));
  }
  const std::optional<std::size_t> behind = watermarks_.holding_back();
  if (behind && waiting_.bytes() > matcher_.bytes()) {
    throw Failure{fmt::format(
        "{}. Most of it waits for the watermark of input {}: give its source a smaller --lateness", message,
        printable(info_.input_names[*behind]))};
  }
  throw Failure{message + ". A shorter --within holds less"};
}

void Detect::save(StateWriter& out) const {
  watermarks_.save(out);
  out.time(newest_);
  classifier_.save(out);
  waiting_.save(out);
  matcher_.save(out);
}

void Detect::restore(StateReader& in) {
  watermarks_.restore(in);
  if (watermarks_.size() != info_.input_names.size()) StateReader::fail();
  newest_ = in.time();
  classifier_.restore(in);
  waiting_.restore(in);
  matcher_.restore(in);
  diagnosis_.close();
}

void Detect::report(Stats& stats) const {
  stats.add("matches", matches_);
  stats.add("undecided", undecided_);
  stats.add("untyped", untyped_);
  stats.add("started", matcher_.counters().started);
  stats.add("expired", matcher_.counters().expired);
  stats.add("contexts", matcher_.contexts());
  stats.add("buffered", waiting_.size());
}

}  // namespace ep::operators
