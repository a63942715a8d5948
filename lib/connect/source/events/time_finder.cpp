#include "connect/source/events/time_finder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <vector>

#include "connect/source/events/message_properties.hpp"
#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "core/json/path.hpp"
#include "core/json/text.hpp"
#include "core/json/walk.hpp"
#include "sql/calendar/epoch_number.hpp"
#include "sql/value/convert.hpp"
#include "sql/value/text.hpp"

namespace ep::source {
namespace {

using json::Kind;

std::string as_path(const std::string& name) { return json::to_string({json::Step{.name = name}}); }

// "created_at" and "createdAt" give "created" and "at".
std::vector<std::string> words_of(std::string_view name) {
  std::vector<std::string> words;
  char previous = ' ';
  for (const char c : name) {
    const bool hump = c != to_lower(c) && previous == to_lower(previous);
    if (is_letter(c) && (!is_letter(previous) || hump)) words.emplace_back();
    if (is_letter(c)) words.back().push_back(to_lower(c));
    previous = c;
  }
  return words;
}

// `response_time` and `time_ms` may well be durations, so most names count only with a number that is recent
// as an epoch.
bool is_named_like_time(std::string_view name, std::string_view number) {
  constexpr std::array<std::string_view, 5> kSure{"t", "ts", "time", "timestamp", "eventtime"};
  constexpr std::array<std::string_view, 12> kLikely{"ts",      "time",    "timestamp", "datetime",
                                                     "epoch",   "date",    "when",      "at",
                                                     "created", "updated", "unixtime",  "timemillis"};
  constexpr std::size_t kEpochDigits = 9;
  const auto is_among = [](const auto& set, std::string_view word) {
    return std::find(set.begin(), set.end(), word) != set.end();
  };
  const std::vector<std::string> words = words_of(name);
  std::string joined;
  for (const std::string& word : words) joined += word;
  if (is_among(kSure, joined) && std::none_of(name.begin(), name.end(), is_digit)) return true;
  return std::min(number.find_first_not_of("0123456789"), number.size()) >= kEpochDigits &&
         std::any_of(words.begin(), words.end(), [&](const auto& word) { return is_among(kLikely, word); });
}

}  // namespace

calendar::TimeSettings time_settings(const EventOptions& options) {
  calendar::TimeSettings settings{options.time_format, options.language.zone, options.year};
  // `--cast t=timestamp-millis` tells the unit of `--time t` too.
  constexpr std::string_view kEpochType = "timestamp-";
  for (const CastOption& cast : options.casts) {
    if (settings.format.empty() && cast.path == options.time && cast.type.starts_with(kEpochType) &&
        cast.type != "timestamp-tz") {
      settings.format = cast.type.substr(kEpochType.size());
    }
  }
  return settings;
}

bool looks_like_time(std::string_view name, std::string_view raw, const calendar::EventTimeReader& reader) {
  const Kind kind = json::kind_of(raw);
  if (kind != Kind::kString && kind != Kind::kNumber) return false;
  const std::string text = kind == Kind::kString ? json::unquote(raw) : std::string{raw};
  if (kind == Kind::kString && reader.looks_like_timestamp(text)) return true;
  return is_named_like_time(name, text) && reader.can_read(text);
}

TimeFinder::TimeFinder(const EventOptions& options, json::Projection& projection)
    : projection_(projection), zone_(options.language.zone), readers_(time_settings(options)) {
  if (!options.time) {
    if (!options.find_time) basis_ = Basis::kNone;
    return;
  }
  label_ = *options.time;
  expression_ = sql::Compiler{options.language, projection}.expression("--time", label_);
  expression_->refuse_constant();
  basis_ = expression_->slot() ? Basis::kProperty : Basis::kExpression;
  slot_ = expression_->slot().value_or(0);
}

std::optional<std::string> TimeFinder::decide(const formats::Message& message, std::string_view object) {
  if (message.timestamp) {
    basis_ = Basis::kMessageTimestamp;
    return std::nullopt;
  }
  std::vector<std::string> names;
  std::string listing;
  for (const json::Member& member : json::Members{object}) {
    std::string name = json::unquote(member.key);
    if (!looks_like_time(name, member.value, readers_.shared())) continue;
    if (!names.empty() && names.front() == name) continue;
    listing += fmt::format("\n  {}: {}", excerpt(as_path(name)), excerpt(member.value));
    names.push_back(std::move(name));
  }
  if (names.size() > 1) {
    throw UsageError{"the first event has several timestamps; choose one with --time" + listing};
  }
  basis_ = Basis::kNone;
  if (names.empty()) return std::nullopt;
  choose_property(names.front());
  return fmt::format("taking the event time from {}; --time chooses another", excerpt(label_));
}

void TimeFinder::choose_property(const std::string& name) {
  basis_ = Basis::kProperty;
  found_name_ = name;
  label_ = as_path(name);
  slot_ = projection_.add({name});
}

[[gnu::noinline]] EventTime TimeFinder::find_unusual(const formats::Message& message, const Event& event) {
  // A tombstone has no payload that could hold a time.
  if (basis_ == Basis::kMessageTimestamp || (!message.payload && message.timestamp)) {
    if (!message.timestamp) {
      throw RecordError{"the message has no timestamp; --time reads one from the payload"};
    }
    return *message_time(message);
  }
  if (basis_ == Basis::kExpression) return evaluate(message, event);

  const std::string_view raw = (*event.fields)[slot_];
  switch (json::kind_of(raw)) {
    case Kind::kString: return read(message, json::unquote(raw, scratch_));
    case Kind::kNumber: return read(message, raw);
    default: reject_value(raw, event.object);
  }
}

std::optional<std::string> TimeFinder::doubt(const Event& event) {
  if (basis_ != Basis::kProperty || readers_.shared().has_format()) return std::nullopt;
  const std::string_view raw = (*event.fields)[slot_];
  return calendar::doubt_about_epoch_number(json::kind_of(raw) == Kind::kString ? json::unquote(raw, scratch_)
                                                                                : raw);
}

EventTime TimeFinder::evaluate(const formats::Message& message, const Event& event) {
  const Value value = expression_->evaluate_verbatim(event);
  if (value.is_null()) reject_value("null", event.object);
  if (has_date(value.type())) return instant_in(value, zone_);
  scratch_.clear();
  append_plain_text(scratch_, value, expression_->arena());
  return read(message, scratch_.view());
}

EventTime TimeFinder::read(const formats::Message& message, std::string_view text) {
  try {
    return readers_.of(message.input).read(text);
  } catch (const RecordError& error) {
    throw RecordError{fmt::format("no usable time in {}: {}", excerpt(label_), error.what())};
  }
}

void TimeFinder::reject_value(std::string_view raw, std::string_view object) {
  std::string cause = fmt::format("no usable time: {} is {}", excerpt(label_),
                                  raw.empty() ? "missing" : json::describe(json::kind_of(raw)));
  if (raw.empty() && suggestions_left_ > 0) {
    --suggestions_left_;
    std::vector<std::string> names;
    for (const json::Member& member : json::Members{object}) {
      names.push_back(as_path(json::unquote(member.key)));
    }
    if (const auto name = nearest(label_, names)) cause += fmt::format("; did you mean {}?", excerpt(*name));
  }
  throw RecordError{cause};
}

void TimeFinder::save(StateWriter& out) const {
  out.flag(found_name_.has_value());
  if (found_name_) out.text(*found_name_);
  out.flag(basis_ == Basis::kNone);
  out.flag(basis_ == Basis::kMessageTimestamp);
  readers_.save(out);
}

void TimeFinder::restore(StateReader& in) {
  if (in.flag()) choose_property(std::string{in.text()});
  if (in.flag()) basis_ = Basis::kNone;
  if (in.flag()) basis_ = Basis::kMessageTimestamp;
  readers_.restore(in);
}

}  // namespace ep::source
