#include "connect/source/events/time_finder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "connect/formats/logs/time_shape.hpp"
#include "connect/io/clock.hpp"
#include "connect/source/events/message_properties.hpp"
#include "connect/source/events/time_candidates.hpp"
#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "core/json/path.hpp"
#include "core/json/text.hpp"
#include "core/json/walk.hpp"
#include "sql/value/convert.hpp"
#include "sql/value/text.hpp"

namespace ep::source {
namespace {

std::string as_path(const std::string& name) { return json::to_string({json::Step{.name = name}}); }

bool is_row(const formats::Message& message) {
  return message.converter != nullptr && message.converter->traits().is_table;
}

bool is_line_of_log(const formats::Message& message) {
  return message.converter != nullptr && message.converter->traits().has_continuations;
}

// If it cannot be read, its line is rejected rather than given the time of the line before.
bool is_meant_as_time(std::string_view text, const calendar::EventTimeReader& reader) {
  return formats::has_shape_of_time(text) || reader.looks_like_timestamp(text);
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

TimeFinder::TimeFinder(const EventOptions& options, json::Projection& projection)
    : projection_(projection), zone_(options.language.zone), readers_(time_settings(options)) {
  if (!options.time) {
    if (!options.find_time) basis_ = Basis::kNone;
    return;
  }
  is_given_ = true;
  label_ = *options.time;
  expression_ = sql::Compiler{options.language, projection}.expression("--time", label_);
  expression_->refuse_constant();
  basis_ = Basis::kExpression;
  if (expression_->slot()) choose_slot(*expression_->slot());
}

void TimeFinder::choose_slot(json::Slot slot) {
  basis_ = Basis::kProperty;
  slot_ = slot;
  if (const json::Projection::Node& node = projection_.nodes()[slot]; node.parent == 0)
    finder_.emplace(node.name);
}

bool TimeFinder::goes_by_format(const Record& record) const {
  const formats::Converter* converter = record.message.converter;
  if (is_given_ || converter == nullptr) return false;
  return !record.format_time.empty() || converter->traits().is_timed ||
         (has_format_times_ && converter->traits().has_continuations);
}

std::optional<std::string> TimeFinder::decide(const Record& record) {
  const formats::Message& message = record.message;
  if (message.timestamp) {
    basis_ = Basis::kMessageTimestamp;
    return std::nullopt;
  }
  if (is_line_of_log(message) && !message.converter->starts_record(message.original)) {
    throw RecordError{"the line continues a record that is not in the input"};
  }
  std::vector<std::string> names;
  std::string listing;
  for (const json::Member& member : json::Members{record.event.object}) {
    std::string name = json::unquote(member.key);
    // Of a repeated name, the last value counts.
    if (!looks_like_time(name, member.value, readers_.unused()) ||
        json::find_member(record.event.object, name).data() != member.value.data()) {
      continue;
    }
    listing += fmt::format("\n  {}: {}", excerpt(as_path(name)), excerpt(member.value));
    names.push_back(std::move(name));
  }
  if (names.size() > 1) {
    throw UsageError{"the first event has several timestamps; choose one with --time" + listing};
  }
  if (const auto unset = names.empty() ? std::nullopt : find_unset_time(record.event.object, names.front())) {
    throw UsageError{fmt::format(
        "the first event has a date, and null for its timestamp; choose one with --time{}\n  {}: null",
        listing, excerpt(*unset))};
  }
  if (const auto split =
          is_row(message) ? find_split_time(record.event.object, readers_.unused()) : std::nullopt) {
    throw UsageError{fmt::format("{} has the date and the time of day in two columns; {}", message.input,
                                 split->clock_digits > 0
                                     ? "--describe shows how to join them"
                                     : "join them with --time '" + printable(split->expression) + "'")};
  }
  basis_ = Basis::kNone;
  if (names.empty()) return std::nullopt;
  choose_property(names.front());
  constexpr std::size_t kShortestEpoch = 8;
  const std::string_view raw = json::find_member(record.event.object, names.front());
  const bool may_be_duration = names.front() == "time" && json::kind_of(raw) == json::Kind::kNumber &&
                               raw.substr(0, raw.find('.')).size() < kShortestEpoch;
  return fmt::format("taking the event time from {}{}; --time chooses another", excerpt(label_),
                     may_be_duration ? ", which puts the first event in 1970" : "");
}

void TimeFinder::choose_property(const std::string& name) {
  found_name_ = name;
  label_ = as_path(name);
  choose_slot(projection_.add({name}));
}

[[gnu::noinline]] EventTime TimeFinder::find_unusual(const Record& record) {
  if (basis_ == Basis::kMessageTimestamp && record.message.converter == nullptr) {
    if (const std::optional<EventTime> time = message_time(record.message)) return *time;
  }
  InputTimes& times = readers_.of(record.message.input);
  const bool is_of_format = goes_by_format(record);
  if (is_of_format) has_format_times_ = true;
  if (is_line_of_log(record.message)) return find_in_log(record, times);
  if (!is_of_format && basis_ == Basis::kProperty && record.message.payload) {
    const std::string_view raw = (*record.event.fields)[slot_];
    const EventTime time =
        raw.starts_with('"') ? times.read_if_familiar(raw.substr(1, raw.size() - 2)) : kEndOfTime;
    if (time != kEndOfTime) return record.message.converter != nullptr ? times.previous.emplace(time) : time;
  }
  return read(record, value_in(record), times);
}

EventTime TimeFinder::find_in_log(const Record& record, InputTimes& times) {
  if (!times.previous) return times.previous.emplace(read(record, value_in(record), times));
  const std::optional<Value> value = time_in_line(record);
  try {
    if (value) return times.previous.emplace(read(record, *value, times));
  } catch (const RecordError&) {
    if (goes_by_format(record) || is_meant_as_time(value->text, times.reader())) throw;
  }
  ++continuations_;
  return *times.previous;
}

// Throws RecordError if an expression fails.
TimeFinder::Value TimeFinder::value_in(const Record& record) {
  const formats::Message& message = record.message;
  if (goes_by_format(record)) return {record.format_time};
  // A tombstone has no payload that could hold a time.
  if (basis_ == Basis::kMessageTimestamp || (!message.payload && message.timestamp)) {
    return {.instant = message_time(message)};
  }
  if (basis_ == Basis::kProperty && !is_absent(*record.event.fields)) {
    return {time_text_of((*record.event.fields)[slot_], scratch_)};
  }
  if (basis_ != Basis::kExpression) return {};
  const ep::Value value = expression_->evaluate_verbatim(record.event);
  if (value.is_null()) return {};
  if (has_date(value.type())) return {.instant = instant_in(value, zone_)};
  scratch_.clear();
  append_plain_text(scratch_, value, expression_->arena());
  return {scratch_.view()};
}

// Returns nothing for a line that plainly has no time. Every spelling of one has a digit.
std::optional<TimeFinder::Value> TimeFinder::time_in_line(const Record& record) {
  try {
    const Value value = value_in(record);
    if (value.instant || std::ranges::any_of(value.text, is_digit)) return value;
  } catch (const RecordError&) {
    return std::nullopt;
  }
  return std::nullopt;
}

EventTime TimeFinder::read(const Record& record, const Value& value, InputTimes& times) {
  if (value.instant) return *value.instant;
  if (value.text.empty()) reject_missing(record);
  if (!times.previous && basis_ == Basis::kProperty && !times.reader().has_format() &&
      is_row(record.message) && may_be_spreadsheet_date(value.text)) {
    throw UsageError{
        fmt::format("{}, line {}: {} is {}, which may be a spreadsheet's count of days; if so, give "
                    "--time '{}', and if not, --time-format seconds",
                    record.message.input, record.message.line, excerpt(label_), excerpt(value.text),
                    from_spreadsheet_date(excerpt(label_)))};
  }
  try {
    const EventTime time = times.read(value.text);
    if (record.message.converter != nullptr) times.previous = time;
    return time;
  } catch (const RecordError& error) {
    const std::string cause = goes_by_format(record)
                                  ? fmt::format("no usable time: {}", error.what())
                                  : fmt::format("no usable time in {}: {}", excerpt(label_), error.what());
    // What all the times of a table or a log have in common is said once.
    const bool is_of_all = times.previous
                               ? times.has_day_and_month() && times.reader().needs_date_order(value.text)
                               : times.reader().looks_like_timestamp(value.text);
    if (record.message.converter == nullptr || !is_of_all) throw RecordError{cause};
    throw UsageError{fmt::format("{}, line {}: {}", record.message.input, record.message.line, cause)};
  }
}

// One epoch second in a hundred from 2030 on looks like this, so no later event can be judged by it.
void TimeFinder::refuse_if_doubtful(const Record& record) {
  if (basis_ != Basis::kProperty || readers_.unused().has_format()) return;
  const std::string_view text = value_in(record).text;
  if (!may_be_date_and_hour(text, EventTime{io::now().time_since_epoch()})) return;
  throw UsageError{
      fmt::format("{}: {} is {}, which may be a date and an hour; if so, give --time-format "
                  "yyyyMMddHH, and if not, --time-format seconds",
                  record.message.input, excerpt(label_), text)};
}

std::size_t TimeFinder::peek_usual(std::span<const std::string_view> objects, std::span<EventTime> times) {
  if (!finder_ || objects.empty() || read_if_usual(finder_->find(objects.front())) == kEndOfTime) return 0;
  peeked_.resize(objects.size());
  finder_->find_each(objects, peeked_);
  std::size_t count = 0;
  while (count < objects.size() && (times[count] = read_if_usual(peeked_[count])) != kEndOfTime) ++count;
  return count;
}

std::optional<EventTime> TimeFinder::peek_unconverted(const formats::Message& message) {
  const formats::Converter& converter = *message.converter;
  // The time of a row that will be rejected must not bear on the others.
  if (depends_on_order() && !converter.traits().has_continuations) return std::nullopt;
  std::string_view text = has_format_times_ ? converter.peek_time(*message.payload) : "";
  if (text.empty() && basis_ == Basis::kProperty && projection_.nodes()[slot_].parent == 0) {
    text = converter.peek_property(*message.payload, projection_.nodes()[slot_].name);
  }
  InputTimes& times = readers_.of(message.input);
  // The first time gets a closer look.
  if (text.empty() || !times.previous) return std::nullopt;
  try {
    return times.previous.emplace(times.read(text));
  } catch (const RecordError&) {
    return std::nullopt;
  }
}

bool TimeFinder::has_time(const Record& record) {
  const std::optional<Value> value = time_in_line(record);
  const calendar::EventTimeReader& reader = readers_.unused();
  return value && (value->instant || reader.can_read(value->text) || is_meant_as_time(value->text, reader));
}

bool TimeFinder::learn_date_order(const Record& record) {
  const std::string_view text = value_in(record).text;
  calendar::EventTimeReader& reader = readers_.of(record.message.input).reader();
  return !reader.has_format() && starts_with_day_and_month(text) && !reader.learn_date_order(text);
}

void TimeFinder::note_time(const formats::Message& message, EventTime time) {
  if (message.converter != nullptr) readers_.of(message.input).previous = time;
  if (!zone_.is_fixed()) readers_.of(message.input).note_time(time);
}

void TimeFinder::reject_missing(const Record& record) {
  if (goes_by_format(record) || basis_ == Basis::kNone) throw RecordError{"the record has no time"};
  if (basis_ == Basis::kMessageTimestamp) {
    throw RecordError{"the message has no timestamp; --time reads one from the payload"};
  }
  const std::string_view raw = basis_ == Basis::kProperty ? (*record.event.fields)[slot_] : "null";
  std::string cause = fmt::format("no usable time: {} is {}", excerpt(label_),
                                  raw.empty()     ? "missing"
                                  : raw == "null" ? "null"
                                                  : "empty");
  if (raw.empty() && suggestions_left_ > 0) {
    --suggestions_left_;
    std::vector<std::string> names;  // Every spelling of a time has a digit.
    for (const json::Member& member : json::Members{record.event.object}) {
      if (std::ranges::any_of(member.value, is_digit)) names.push_back(as_path(json::unquote(member.key)));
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
  out.flag(has_format_times_);
}

void TimeFinder::restore(StateReader& in) {
  if (in.flag()) choose_property(std::string{in.text()});
  if (in.flag()) basis_ = Basis::kNone;
  if (in.flag()) basis_ = Basis::kMessageTimestamp;
  readers_.restore(in);
  has_format_times_ = in.version() > 1 && in.flag();
}

}  // namespace ep::source
