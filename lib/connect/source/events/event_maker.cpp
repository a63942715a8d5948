#include "connect/source/events/event_maker.hpp"

#include <fmt/format.h>

#include <utility>

#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "core/base/utf8.hpp"
#include "core/json/text.hpp"
#include "core/stream/reserved.hpp"
#include "sql/compiler/path_parser.hpp"

namespace ep::source {

using Basis = TimeFinder::Basis;

EventMaker::EventMaker(const EventOptions& options)
    : options_(options),
      decoder_(options.payload),
      times_(options, projection_),
      properties_(options, decoder_) {
  if (const json::Edits wanted = edits(); !wanted.empty()) editor_.emplace(wanted);
  if (editor_) absent_.emplace(edited_);
  event_.fields = &fields_;
}

json::Edits EventMaker::edits() {
  json::Edits edits;
  for (const CastOption& option : options_.casts) {
    Cast& cast = casts_.emplace_back(option, options_);
    edits.convert.push_back(
        {edited_path("--cast", option.path), [this, &cast](Buffer& out, std::string_view raw) {
           const bool had_failed = cast.failures() > 0;
           cast.apply(out, raw, edited_message_->input);
           if (!had_failed && cast.failures() > 0) warn_(cast.failure_report());
         }});
  }
  for (const std::string& path : options_.keep) edits.keep.push_back(edited_path("--keep", path));
  for (const std::string& path : options_.drop) edits.drop.push_back(edited_path("--drop", path));
  // Who asks for a key wants to keep it.
  if (!edits.keep.empty()) {
    edits.keep.insert(edits.keep.end(), properties_.paths().begin(), properties_.paths().end());
  }
  return edits;
}

json::Path EventMaker::edited_path(std::string_view label, std::string_view text) {
  json::Path path = sql::parse_path(label, text);
  std::vector<std::string> names;
  for (const json::Step& step : path) {
    if (step.kind != json::Step::Kind::kMember) break;
    names.push_back(step.name);
  }
  edited_.add(names);
  return path;
}

// Costs a scan only until every edited property has been seen.
void EventMaker::look_for_edited() {
  edited_.scan(event_.object, edited_fields_);
  absent_->observe(edited_fields_);
  if (!absent_->has_warnings()) absent_.reset();
}

void EventMaker::begin(std::string_view default_name, Warn warn) {
  name_ = options_.name ? *options_.name : default_name;
  warn_ = std::move(warn);
}

const Event* EventMaker::make(const formats::Message& message) {
  if (is_skipped(message)) {
    ++tombstones_;
    return nullptr;
  }
  read(message);
  if (!has_made_event_) [[unlikely]] {
    has_made_event_ = true;
    if (const std::optional<std::string> note = times_.doubt(event_)) warn_(*note);
  }
  if (absent_) look_for_edited();
  if (editor_) {
    edited_message_ = &message;
    event_.object = editor_->apply(event_.object);
  }
  // A saved stream's keys have their underscore already.
  if (may_have_reserved_key_ && message.event == nullptr) {
    event_.object = protect_reserved_keys(event_.object, protected_);
  }
  return &event_;
}

bool EventMaker::is_skipped(const formats::Message& message) const {
  return !message.payload && message.problem.empty() && !options_.keep_tombstones;
}

// All but the edits, which come after the time so that `--drop` may name its property.
inline void EventMaker::read(const formats::Message& message) {
  event_.object = text_of(message);
  if (event_.object.size() > options_.limits.max_record) throw RecordError{std::string{formats::kTooLong}};
  if (const auto error = projection_.validate_and_scan(event_.object, fields_, options_.limits.max_depth)) {
    throw RecordError{error->message()};
  }
  may_have_reserved_key_ = fields_.may_have_reserved_key() || !properties_.empty();
  if (!message.one_line) tidy_up();

  event_.stream = name_.empty() && !options_.name ? message.stream : name_;
  event_.envelope = {};
  event_.time.reset();
  if (const Event* saved = message.event) {
    if (!options_.name) event_.stream = saved->stream;
    if (!options_.name && !options_.time) event_.envelope = saved->envelope;
    event_.time = saved->time;
    if (!options_.time) return;
  }
  find_time(message);
}

inline std::string_view EventMaker::text_of(const formats::Message& message) {
  if (!message.problem.empty()) throw RecordError{std::string{message.problem}};
  if (!message.payload) return "{}";
  if (!options_.text) {
    if (message.decoded) return *message.payload;
    return decode_payload(decoder_, message);
  }

  if (!utf8::is_valid(*message.payload)) throw RecordError{"the text is not UTF-8"};
  line_.clear();
  line_.append(R"({"line":)");
  json::append_quoted(line_, *message.payload);
  line_.push_back('}');
  return line_.view();
}

// An event is one line.
void EventMaker::tidy_up() {
  event_.object = trim(event_.object);
  if (event_.object.find('\n') == std::string_view::npos &&
      event_.object.find('\r') == std::string_view::npos)
    return;
  compact_.clear();
  json::append_compact(compact_, event_.object);
  replace_object(compact_.view());
}

inline void EventMaker::find_time(const formats::Message& message) {
  if (times_.basis() == Basis::kUndecided) [[unlikely]] {
    if (const std::optional<std::string> note = times_.decide(message, event_.object)) warn_(*note);
    replace_object(event_.object);
  }
  if (!properties_.empty()) add_properties(message);
  if (!events_lack_time()) event_.time = times_.find(message, event_);
  if (times_.basis() == Basis::kMessageTimestamp && !options_.time_as) {
    event_.object = properties_.add_default_time(event_.object, *event_.time);
  }
}

void EventMaker::add_properties(const formats::Message& message) {
  const bool is_bare =
      !message.offset && !message.partition && !message.timestamp && !message.key && message.headers.empty();
  if (!std::exchange(has_added_properties_, true) && is_bare && message.line > 0) {
    warn_(fmt::format("{} has no Kafka key, headers or timestamp, so the properties made of them are null",
                      message.input));
  }
  replace_object(properties_.add_to(event_.object, message));
}

void EventMaker::replace_object(std::string_view object) {
  event_.object = object;
  projection_.scan(object, fields_);
}

std::optional<EventTime> EventMaker::peek_time(const formats::Message& message) {
  if (is_skipped(message) || !message.problem.empty() || message.control != nullptr) return std::nullopt;
  if (times_.basis() == Basis::kMessageTimestamp) return message_time(message);
  try {
    if (can_peek_anywhere()) {
      replace_object(message.one_line ? text_of(message) : trim(text_of(message)));
      if (message.payload && times_.is_absent(fields_)) return std::nullopt;
      return times_.find(message, event_);
    }
    read(message);
    return event_.time;
  } catch (const RecordError&) {
    return std::nullopt;
  }
}

bool EventMaker::can_peek_anywhere() const {
  return times_.basis() == Basis::kProperty && properties_.empty() && !times_.depends_on_order();
}

void EventMaker::report(Stats& stats) const {
  std::uint64_t failed_casts = 0;
  for (const Cast& cast : casts_) failed_casts += cast.failures();
  stats.add("tombstones", tombstones_);
  if (!casts_.empty()) stats.add("failed_casts", failed_casts);
}

void EventMaker::report_totals() {
  if (absent_) {
    for (const std::string& warning : absent_->take_warnings()) warn_(warning);
  }
  for (const Cast& cast : casts_) {
    if (cast.failures() > 1) warn_(cast.failure_report());
  }
  if (tombstones_ > 0) {
    warn_(fmt::format("skipped {}; --keep-tombstones makes events of them",
                      count_of(tombstones_, "tombstone")));
  }
}

void EventMaker::save(StateWriter& out) const {
  times_.save(out);
  for (const Cast& cast : casts_) cast.save(out);
}

void EventMaker::restore(StateReader& in) {
  times_.restore(in);
  for (Cast& cast : casts_) cast.restore(in);
}

}  // namespace ep::source
