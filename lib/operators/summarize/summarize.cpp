#include "operators/summarize/summarize.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/size.hpp"
#include "core/base/text.hpp"
#include "sql/value/json.hpp"
#include "sql/value/key.hpp"

namespace ep::operators {
namespace {

// A closed summary's memory waits for the next key, outside --max-state. So a large one gives it back.
constexpr std::size_t kLargestReused = 2 * kKiB;

// Fewer summaries than this stay in the cache.
constexpr std::size_t kWorthForesight = 4096;

}  // namespace

void Summarize::Open::prefetch_parts() const {
  for (const StoredValue& value : summary.values) prefetch(&value);
  for (const MergedObject& object : summary.merged) prefetch(&object);
  if (hold) prefetch(&**hold);
}

Summarize::Summarize(const Options& options, const sql::Language& language)
    : ClockedOperator(options.clock),
      options_(options),
      rules_(options.updates, language, projection_),
      key_(sql::Compiler{language, projection_}.expression("--key", options.key)),
      complete_when_(
          sql::Compiler{language, projection_, &rules_}.predicate("--complete-when", options.complete_when)) {
  key_.refuse_constant();
  if (options.expire && *options.expire <= Duration::zero()) {
    throw UsageError{"--expire must be longer than 0"};
  }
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
  Item* const known = open_.find(key_bytes_.view());
  if (known == nullptr) overwrite(fresh_.id, json_of(key, text_));
  rules_.draft(known ? known->value.summary : fresh_, event);
  const bool completes = (known == nullptr || !known->value.closing) && complete_when_.holds(event);
  if (completes && options_.delay == Duration::zero()) {
    return complete_now(known, out);
  }

  Item& item = known ? *known : open(key_bytes_.view());
  rules_.commit(item.value.summary);
  item.value.last_event = now();
  if (options_.expire) open_.move_last(item);
  if (options_.emit == Emit::kEvery) {
    write(item.value.summary, false, out);
  } else if (event.time && (!item.value.hold || *event.time >= input_watermark())) {
    hold(item.value, input_watermark());
  }
  count_bytes(item);
  if (completes) close_at(item, now() + options_.delay);
}

// With no delay the summary closes at once, so it needs no timer and no hold, and a new key is never stored.
void Summarize::complete_now(Item* known, Output& out) {
  if (known == nullptr) {
    rules_.reset(fleeting_, fresh_.id);
    ++opened_;
  }
  Summary& summary = known != nullptr ? known->value.summary : fleeting_;
  rules_.commit(summary);
  ++completed_;
  write(summary, false, out);
  if (known != nullptr) forget(*known);
}

// A computed key may be costly, or differ each time.
bool Summarize::wants_foresight() const { return open_.size() >= kWorthForesight && key_.slot(); }

void Summarize::foresee(std::span<const Event> events) {
  const json::Slot slot = *key_.slot();
  key_bytes_.clear();
  key_.arena().reset();
  key_ends_.clear();
  try {
    for (const Event& event : events) {
      append_key(key_bytes_, Value::json((*event.fields)[slot]), key_.arena());
      key_ends_.push_back(key_bytes_.size());
    }
  } catch (const RecordError&) {
    // Ignored: that event will be rejected in its turn.
  }
  const std::span<Item* const> items = open_.foresee(key_bytes_.view(), key_ends_);
  for (const Item* item : items) item->value.prefetch_parts();
  for (const Item* item : items) item->value.summary.prefetch_contents();
}

Summarize::Item& Summarize::open(std::string_view key) {
  Item& item = open_.add_last(key);
  rules_.reset(item.value.summary, fresh_.id);
  ++opened_;
  return item;
}

void Summarize::count_bytes(Item& item) {
  bytes_ -= item.value.bytes;
  item.value.bytes = KeyedList<Open>::kItemBytes + item.key.size() + item.value.summary.bytes();
  bytes_ += item.value.bytes;
  if (bytes_ > options_.max_state) {
    throw Failure{fmt::format(
        "the open summaries ({}) outgrew --max-state ({}): {}--expire closes those that fall quiet",
        open_.size(), format_size(options_.max_state), options_.expire ? "a shorter " : "")};
  }
}

void Summarize::hold(Open& open, EventTime watermark) {
  // Nearly always the newest, which a search of the tree would reach last.
  const bool is_newest = !holds_.empty() && holds_.rbegin()->first == watermark;
  const auto next = is_newest ? std::prev(holds_.end()) : holds_.try_emplace(holds_.end(), watermark);
  ++next->second;
  release(open);
  open.hold = next;
}

void Summarize::release(Open& open) {
  if (open.hold && --(*open.hold)->second == 0) holds_.erase(*open.hold);
  open.hold.reset();
}

EventTime Summarize::oldest_held() const { return holds_.empty() ? kEndOfTime : holds_.begin()->first; }

void Summarize::close_at(Item& item, Instant time) {
  item.value.closing = closings_.insert(closings_.end(), {time, &item});
}

Instant Summarize::next_expiry() const {
  return options_.expire && !open_.empty() ? open_.first().value.last_event + *options_.expire : kNever;
}

Instant Summarize::next_timer() const {
  const Instant closing = next_closing();
  const Instant expiry = next_expiry();
  return closing <= expiry ? closing : expiry;
}

void Summarize::fire_timer(Output& out) {
  if (next_closing() <= next_expiry()) return close(*closings_.front().item, out);
  close(open_.first(), out);
  const auto [first, second] = open_.prefetch_front();
  if (first != nullptr) first->value.summary.prefetch_contents();
  if (second != nullptr) second->value.prefetch_parts();
}

void Summarize::close(Item& item, Output& out) {
  conclude(item.value, out);
  forget(item);
}

void Summarize::forget(Item& item) {
  Open& open = item.value;
  if (open.closing) closings_.erase(*open.closing);
  open.closing.reset();
  release(open);
  open_.erase(item);
  if (item.key.size() + open.summary.bytes() > kLargestReused) {
    open.summary = {};
    std::string{}.swap(item.key);
  }
  bytes_ -= std::exchange(open.bytes, 0);
}

void Summarize::conclude(const Open& open, Output& out) {
  ++(open.closing ? completed_ : incomplete_);
  if (options_.emit == Emit::kFinal) write(open.summary, !open.closing, out);
}

void Summarize::write(const Summary& summary, bool incomplete, Output& out) {
  text_.clear();
  rules_.append_members(text_, summary);
  text_.append(incomplete ? R"(,"incomplete":true})" : "}");
  out.event({.object = text_.view(), .time = summary.newest});
}

void Summarize::finish(Ending ending, Output& out) {
  if (ending != Ending::kCut) {
    open_.for_each([&](const Item& item) { conclude(item.value, out); });
    holds_.clear();
  } else if (options_.emit == Emit::kFinal && !open_.empty()) {
    out.warn(fmt::format("the open summaries ({}) were not written", open_.size()));
  }
}

void Summarize::report(Stats& stats) const {
  stats.add("open", opened_ - completed_ - incomplete_);
  stats.add("completed", completed_);
  stats.add("incomplete", incomplete_);
}

void Summarize::save_state(StateWriter& out) const {
  out.number(completed_);
  out.number(incomplete_);
  out.number(open_.size());
  open_.for_each([&](const Item& item) {
    out.text(item.key);
    item.value.summary.save(out);
    out.time(item.value.last_event);
    out.optional_time(item.value.hold ? std::optional{(*item.value.hold)->first} : std::nullopt);
  });
  out.number(closings_.size());
  for (const Closing& closing : closings_) {
    out.text(closing.item->key);
    out.time(closing.time);
  }
}

void Summarize::restore_state(StateReader& in) {
  completed_ = in.number();
  incomplete_ = in.number();
  opened_ = completed_ + incomplete_;
  for (std::size_t count = in.count(); count > 0; --count) {
    const std::string_view key = in.text();
    if (open_.find(key) != nullptr) StateReader::fail();
    Item& item = open(key);
    item.value.summary.restore(in);
    item.value.last_event = in.time<Instant>();
    if (const std::optional<EventTime> watermark = in.optional_time()) hold(item.value, *watermark);
    count_bytes(item);
  }
  for (std::size_t count = in.count(); count > 0; --count) {
    Item* const item = open_.find(in.text());
    if (item == nullptr || item->value.closing) StateReader::fail();
    close_at(*item, in.time<Instant>());
  }
}

}  // namespace ep::operators
