#include "operators/tap/tap.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/text.hpp"
#include "core/json/text.hpp"
#include "core/json/walk.hpp"
#include "core/time/rfc3339.hpp"

namespace ep::operators {
namespace {

// The digits in the parentheses that end a raw entry, if it has them.
std::string_view number_in(std::string_view entry, Buffer& scratch) {
  if (json::kind_of(entry) != json::Kind::kString) return {};
  const std::string_view text = json::unquote(entry, scratch);
  const std::size_t opening = text.rfind('(');
  if (opening == std::string_view::npos || !text.ends_with(')')) return {};
  const std::string_view digits = text.substr(opening + 1, text.size() - opening - 2);
  return std::all_of(digits.begin(), digits.end(), is_digit) ? digits : std::string_view{};
}

std::string describe_lag(ProcessingTime now, EventTime watermark) {
  const Duration lag = now.time_since_epoch() - watermark.time_since_epoch();
  return format_duration(lag - lag % std::chrono::milliseconds{1});
}

}  // namespace

HistoryAppender::HistoryAppender(std::string_view name, std::string_view operation,
                                 json::Projection& projection)
    : key_("--history", parse_name("--history", name)),
      slot_(projection.add({key_.name()}, json::Projection::Presence::kOptional)),
      entry_start_(json::quote(fmt::format("event: {}(", operation))) {
  entry_start_.pop_back();  // The closing quote.
}

std::string_view HistoryAppender::extend(const Event& event, std::uint64_t count) {
  const std::string_view array = (*event.fields)[slot_];
  if (!json::is_null_or_missing(array) && json::kind_of(array) != json::Kind::kArray) {
    throw RecordError{fmt::format("--history: {} is not an array: {}", excerpt(key_.name()), excerpt(array))};
  }
  std::string_view rest = "}";
  if (array.empty()) {
    reopen(object_, event.object);
    key_.append_to(object_);
  } else {
    object_.clear();
    object_.append({event.object.begin(), array.begin()});
    rest = {array.end(), event.object.end()};
  }
  std::string_view first;
  if (json::is_null_or_missing(array) || !json::Walk{array}.next(first)) {
    object_.push_back('[');
    append_entry({}, count);
  } else {
    object_.append(array.substr(0, array.size() - 1));
    object_.push_back(',');
    append_entry(number_in(first, scratch_), count);
  }
  object_.push_back(']');
  object_.append(rest);
  return object_.view();
}

void HistoryAppender::append_entry(std::string_view number, std::uint64_t count) {
  object_.append(entry_start_);
  if (number.empty()) {
    json::append_integer(object_, static_cast<std::int64_t>(count));
  } else {
    object_.append(number);
  }
  object_.append(")\"");
}

Tap::Tap(const Options& options) : options_(options) {
  if (options.every && *options.every <= Duration::zero()) throw UsageError{"--every must be longer than 0"};
  if (options.history) history_.emplace(options.history->first, options.history->second, projection_);
}

void Tap::on_event(const Event& event, ProcessingTime /*now*/, Output& out) {
  const std::string_view object = history_ ? history_->extend(event, count_ + 1) : event.object;
  ++count_;
  ++interval_count_;
  if (passes_events_on()) return out.event(event);
  out.event(event.with_object(options_.number ? numbered(object) : object));
}

std::string_view Tap::numbered(std::string_view object) {
  object_.clear();
  object_.append(R"({"count":)");
  json::append_integer(object_, static_cast<std::int64_t>(count_));
  object_.append(R"(,"event":)");
  object_.append(nesting_.put_inside(object));
  object_.push_back('}');
  return object_.view();
}

void Tap::on_watermark(Mark mark, ProcessingTime /*now*/, Output& out) {
  watermark_ = std::max(watermark_.value_or(mark.time), mark.time);
  out.watermark(mark.time);
}

void Tap::on_idle(Mark mark, ProcessingTime /*now*/, Output& out) {
  watermark_ = std::max(watermark_.value_or(mark.time), mark.time);
  out.idle(mark.time);
}

std::optional<ProcessingTime> Tap::deadline() const {
  if (!options_.every) return std::nullopt;
  // The first call of on_timer() comes at once, and only starts the first interval.
  return interval_start_ ? *interval_start_ + *options_.every : ProcessingTime{};
}

void Tap::on_timer(ProcessingTime now, Output& out) {
  if (interval_start_) {
    const double seconds = static_cast<double>((now - *interval_start_).count()) / std::nano::den;
    out.warn(fmt::format("{}, rate {:.1f}/s, {}{}", count_of(count_, "event"),
                         static_cast<double>(interval_count_) / seconds, describe_watermark(),
                         watermark_ ? ", lag " + describe_lag(now, *watermark_) : ""));
    interval_count_ = 0;
  }
  interval_start_ = now;
}

void Tap::say_totals(Output& out) const {
  if (options_.every) out.warn(fmt::format("{} in all, {}", count_of(count_, "event"), describe_watermark()));
}

std::string Tap::describe_watermark() const {
  return watermark_ ? "watermark " + calendar::format_rfc3339(*watermark_) : "no watermark";
}

}  // namespace ep::operators
