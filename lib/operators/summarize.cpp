#include "operators/summarize.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/size.hpp"
#include "base/text.hpp"
#include "value/compare.hpp"
#include "value/json.hpp"

namespace ep::operators {

Summarize::Summarize(const Options& options, const sql::Language& language)
    : ClockedOperator(options.clock),
      options_(options),
      rules_(options.updates, language, projection_),
      key_(sql::Compiler{language, projection_}.expression("--key", options.key)),
      complete_when_(
          sql::Compiler{language, projection_, &rules_}.predicate("--complete-when", options.complete_when)) {
  key_.refuse_constant();
  if (options.expire && *options.expire <= Duration::zero())
    throw UsageError{"--expire must be longer than 0"};
  if (options.emit == Emit::kFinal && rules_.has_member("incomplete")) {
    throw UsageError{"with --emit final, the name incomplete marks a summary that did not complete"};
  }
  rules_.reset(fresh_, {});
}

void Summarize::process(const Event& event, Output& out) {
  const Value key = key_.evaluate_verbatim(event);
  if (key.is_null()) throw RecordError{fmt::format("--key is NULL: {}", excerpt(key_.text()))};
  key_bytes_.clear();
  append_key(key_bytes_, key, key_.arena());
  auto item = open_.find(key_bytes_.view());
  const bool is_new = item == open_.end();
  if (is_new) {
    text_.clear();
    append_json(text_, key);
    fresh_.id = text_.view();
  }
  rules_.draft(is_new ? fresh_ : item->value.summary, event);
  const bool completes = (is_new || !item->value.closing) && complete_when_.holds(event);

  if (is_new) item = open(key_bytes_.view());
  rules_.commit(item->value.summary);
  item->value.last_event = now();
  if (options_.expire) open_.move_last(item);
  if (completes) close_at(item, now() + options_.delay);
  if (options_.emit == Emit::kEvery) write(item->value.summary, false, out);
  track(item);
}

Summarize::Item Summarize::open(std::string_view key) {
  const auto item = open_.add_last(key);
  rules_.reset(item->value.summary, fresh_.id);
  item->value.closing.reset();
  item->value.hold.reset();
  item->value.bytes = 0;
  return item;
}

// Takes note of a summary that is new or has changed.
void Summarize::track(Item item) {
  Open& open = item->value;
  if (options_.emit == Emit::kFinal && !open.hold && open.summary.newest) {
    open.hold = holds_.emplace_hint(holds_.end(), *open.summary.newest, &open);
  }
  bytes_ -= open.bytes;
  open.bytes = KeyedList<Open>::kItemBytes + item->key.size() + open.summary.bytes();
  bytes_ += open.bytes;
  if (bytes_ > options_.max_state) {
    throw Failure{
        fmt::format("the open summaries ({}) outgrew --max-state ({}): --expire closes those that fall quiet",
                    open_.size(), format_size(options_.max_state))};
  }
}

void Summarize::close_at(Item item, Instant time) {
  item->value.closing = closings_.insert(closings_.end(), {time, item->key});
}

std::optional<Instant> Summarize::next_timer() const {
  std::optional<Instant> next;
  if (options_.expire && !open_.empty()) next = open_.begin()->value.last_event + *options_.expire;
  if (!closings_.empty() && (!next || closings_.front().time < *next)) next = closings_.front().time;
  return next;
}

void Summarize::fire_timer(Output& out) {
  const bool delay_is_over = !closings_.empty() && closings_.front().time == next_timer();
  close(delay_is_over ? open_.find(closings_.front().key) : open_.begin(), out);
}

void Summarize::close(Item item, Output& out) {
  const Open& open = item->value;
  ++(open.closing ? completed_ : incomplete_);
  if (options_.emit == Emit::kFinal) write(open.summary, !open.closing, out);
  if (open.closing) closings_.erase(*open.closing);
  if (open.hold) holds_.erase(*open.hold);
  bytes_ -= open.bytes;
  open_.erase(item);
}

void Summarize::write(const Summary& summary, bool incomplete, Output& out) {
  text_.clear();
  rules_.append_members(text_, summary);
  text_.append(incomplete ? R"(,"incomplete":true})" : "}");
  out.event({.object = text_.view(), .time = summary.newest});
}

EventTime Summarize::oldest_held() {
  while (!holds_.empty()) {
    Open& open = *holds_.begin()->second;
    if (holds_.begin()->first == *open.summary.newest) return *open.summary.newest;
    auto node = holds_.extract(holds_.begin());
    node.key() = *open.summary.newest;
    open.hold = holds_.insert(std::move(node));
  }
  return kEndOfTime;
}

void Summarize::finish(Ending ending, Output& out) {
  if (ending != Ending::kCut) {
    while (!open_.empty()) close(open_.begin(), out);
  } else if (options_.emit == Emit::kFinal && !open_.empty()) {
    out.warn(fmt::format("the open summaries ({}) were not written", open_.size()));
  }
}

void Summarize::report(Stats& stats) const {
  stats.add("open", open_.size());
  stats.add("completed", completed_);
  stats.add("incomplete", incomplete_);
}

void Summarize::save_state(StateWriter& out) const {
  out.number(completed_);
  out.number(incomplete_);
  out.number(open_.size());
  for (const auto& [key, open] : open_) {
    out.text(key);
    open.summary.save(out);
    out.time(open.last_event);
  }
  out.number(closings_.size());
  for (const Closing& closing : closings_) {
    out.text(closing.key);
    out.time(closing.time);
  }
}

void Summarize::restore_state(StateReader& in) {
  completed_ = in.number();
  incomplete_ = in.number();
  for (std::size_t count = in.count(); count > 0; --count) {
    const std::string_view key = in.text();
    if (open_.find(key) != open_.end()) StateReader::fail();
    const auto item = open(key);
    item->value.summary.restore(in);
    item->value.last_event = in.time<Instant>();
    track(item);
  }
  for (std::size_t count = in.count(); count > 0; --count) {
    const auto item = open_.find(in.text());
    if (item == open_.end() || item->value.closing) StateReader::fail();
    close_at(item, in.time<Instant>());
  }
}

}  // namespace ep::operators
