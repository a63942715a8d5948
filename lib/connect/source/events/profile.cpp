#include "connect/source/events/profile.hpp"

#include <algorithm>

#include "connect/io/clock.hpp"
#include "connect/source/events/time_candidates.hpp"
#include "connect/source/events/time_readers.hpp"
#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "core/json/walk.hpp"
#include "core/time/civil.hpp"

namespace ep::source {
namespace {

using json::Kind;

constexpr std::size_t kMostProperties = 500;
constexpr std::size_t kMostExamples = 3;
constexpr std::size_t kExampleLength = 36;
constexpr std::size_t kMostDepth = 12;

template <typename T>
void add_once(std::vector<T>& items, T item) {
  if (std::find(items.begin(), items.end(), item) == items.end()) items.push_back(std::move(item));
}

}  // namespace

void Disorder::add(EventTime time, const std::string& split) {
  EventTime& newest_in_split = newest_by_split_.try_emplace(split, time).first->second;
  newest_in_split = std::max(newest_in_split, time);
  newest = std::max(newest, time);
  oldest = std::min(oldest, time);
  worst = std::max(worst, newest - time);
  worst_in_split = std::max(worst_in_split, newest_in_split - time);
  ++count;
  if (time < newest) ++out_of_order;
}

// A reader wants a year for a pattern that has none, so it gets any until the first value comes.
TimeCandidate::TimeCandidate(const calendar::TimeSettings& settings, const std::string& format)
    : settings_{format, settings.zone, settings.year},
      reader_({format, settings.zone, settings.year.value_or(calendar::Date{}.year)}),
      needs_format_(true),
      needs_year_(format.find('y') == std::string::npos) {}

void TimeCandidate::add(std::string_view text, const std::string& split) {
  if (disorder_.count == 0 && !settings_.year && (needs_year_ || !reader_.can_read(text))) guess_year(text);
  if (!reader_.has_format() && reader_.looks_like_timestamp(text) &&
      (starts_with_day_and_month(text) || reader_.has_ambiguous_year(text))) {
    note_date(text, split);
    if (!reader_.can_read(text)) {
      if (!std::exchange(had_open_date_, true)) read(text, split);  // This notes the problem.
      open_dates_.emplace_back(text, split);
      return;
    }
    reader_.learn_date_order(text);
    if (!open_dates_.empty() && reader_.can_read(open_dates_.front().first)) {
      for (const auto& [date, its_split] : std::exchange(open_dates_, {})) read(date, its_split);
    }
  }
  read(text, split);
}

void TimeCandidate::read(std::string_view text, const std::string& split) {
  try {
    const EventTime time = reader_.read(text);
    // --year is that of the earliest file, whichever comes first.
    if (guessed_year_ && !disorder_.has_split(split))
      guessed_year_ = std::min(*guessed_year_, calendar::to_fields(settings_.zone.to_local(time)).date.year);
    disorder_.add(time, split);
  } catch (const RecordError& error) {
    if (problem_.empty()) problem_ = error.what();
  }
}

void TimeCandidate::note_date(std::string_view text, const std::string& split) {
  const std::vector<calendar::DatePattern> fitting = calendar::patterns_for_date(text);
  if (inputs_.empty()) patterns_ = fitting;
  std::erase_if(patterns_, [&](const calendar::DatePattern& pattern) {
    return std::ranges::count(fitting, pattern.first_field, &calendar::DatePattern::first_field) == 0;
  });
  if (!inputs_.contains(split)) inputs_.emplace(split, InputDates{calendar::EventTimeReader{settings_}});
  InputDates& input = inputs_.at(split);
  input.reader.learn_date_order(text);
  if (input.first_open.empty() && !input.reader.can_read(text)) input.first_open = text;
}

bool TimeCandidate::has_open_date() const {
  return std::ranges::any_of(inputs_, [](const auto& entry) {
    const InputDates& input = entry.second;
    return !input.first_open.empty() && !input.reader.can_read(input.first_open);
  });
}

std::vector<calendar::DatePattern> TimeCandidate::date_formats() const {
  if (needs_format_) return {{.text = settings_.format}};
  return has_open_date() ? patterns_ : std::vector<calendar::DatePattern>{};
}

void TimeCandidate::guess_year(std::string_view text) {
  constexpr int kYearsBetweenLeapDays = 4;
  const EventTime tomorrow{io::now().time_since_epoch() + std::chrono::days{1}};
  const int this_year = calendar::to_fields(settings_.zone.to_local(tomorrow)).date.year;
  for (int year = this_year; year >= this_year - kYearsBetweenLeapDays; --year) {
    const calendar::TimeSettings settings{settings_.format, settings_.zone, year};
    calendar::EventTimeReader reader{settings};
    if (!reader.can_read(text) || reader.read(text) > tomorrow) continue;
    reader_ = reader;
    guessed_year_ = year;
    return;
  }
}

void Profile::add(std::string_view object, const std::string& split) {
  ++events_;
  split_ = split;
  add_value(object);
}

void Profile::add_value(std::string_view raw) {
  const Kind kind = json::kind_of(raw);
  bool is_leaf = !path_.empty();
  const auto descend = [&](json::Step step, std::string_view value) {
    is_leaf = false;
    path_.push_back(std::move(step));
    add_value(value);
    path_.pop_back();
  };
  // An object or an array may be a time, as in Protobuf.
  const bool is_container = kind == Kind::kObject || kind == Kind::kArray;
  const bool is_opened =
      is_container && path_.size() < kMostDepth && (path_.empty() || !reader_.looks_like_timestamp(raw));
  if (is_opened && kind == Kind::kObject) {
    for (const json::Member& member : json::Members{raw}) {
      descend({.name = json::unquote(member.key)}, member.value);
    }
  } else if (is_opened) {
    for (const std::string_view element : json::Elements{raw}) {
      descend({json::Step::Kind::kEveryElement}, element);
    }
  }
  if (is_leaf) add_leaf(raw);
}

void Profile::add_leaf(std::string_view raw) {
  const std::string path = json::to_string(path_);
  if (!index_.contains(path)) {
    is_partial_ = properties_.size() == kMostProperties;
    if (is_partial_) return;
    index_[path] = properties_.size();
    properties_.push_back({.steps = path_, .path = path});
  }
  Property& property = properties_[index_[path]];
  if (std::exchange(property.last_event, events_) != events_) ++property.events;
  add_once(property.kinds, json::kind_of(raw));
  if (raw == "null") return;
  const bool is_member = path_.back().kind == json::Step::Kind::kMember;
  if (property.examples.empty() && is_member) {
    const std::string& name = path_.back().name;
    const bool is_time = looks_like_time(name, raw, reader_);
    property.is_last_resort = !is_time && may_be_date_of_digits(name, time_text_of(raw, scratch_));
    if (is_time || property.is_last_resort) property.time.emplace(settings_);
  }
  if (property.examples.size() < kMostExamples) add_once(property.examples, excerpt(raw, kExampleLength));
  if (property.time) property.time->add(time_text_of(raw, scratch_), split_);
}

}  // namespace ep::source
