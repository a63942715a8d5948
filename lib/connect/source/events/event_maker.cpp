#include "connect/source/events/event_maker.hpp"

#include <fmt/format.h>

#include <utility>

#include "connect/formats/registry.hpp"
#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "core/json/text.hpp"
#include "core/json/walk.hpp"
#include "core/stream/reserved.hpp"

namespace ep::source {

EventMaker::EventMaker(const EventOptions& options)
    : options_(options),
      decoder_(options.payload),
      unpacker_(options),
      times_(options, projection_),
      properties_(options, decoder_),
      editor_(options, properties_.paths(), warn_) {
  const formats::Format* format = formats::format_named(options.reading.format);
  if (format != nullptr && format->make_converter != nullptr)
    payload_converter_ = format->make_converter(options.reading);
  event_.fields = &fields_;
  keeps_json_as_it_is_ =
      !payload_converter_ && !unpacker_.opens_all() && properties_.empty() && editor_.empty();
}

void EventMaker::begin(std::string_view default_name, Warn warn) {
  name_ = options_.name ? *options_.name : default_name;
  warn_ = std::move(warn);
}

// The fast path: a line of JSON that needs only a check and its time.
const Event* EventMaker::make(const formats::Message& message) {
  if (!keeps_json_as_it_is_ || !has_made_event_ || is_unpacked_ || !is_json_line(message) ||
      projection_.validate_and_scan(*message.payload, fields_, options_.limits.max_depth)) {
    return make_any(message);
  }
  event_.object = *message.payload;
  format_time_ = {};
  is_time_partial_ = false;
  may_have_reserved_key_ = fields_.may_have_reserved_key();
  const EventTime time = may_have_reserved_key_ ? kEndOfTime : times_.find_if_usual(fields_);
  if (time == kEndOfTime) return finish(message);
  event_.time = time;
  event_.stream = stream_of(message);
  event_.envelope = {};
  return &event_;
}

inline bool EventMaker::is_json_line(const formats::Message& message) const {
  return message.one_line && message.decoded && message.payload && message.problem.empty() &&
         message.converter == nullptr && message.event == nullptr && !message.is_forwarded &&
         message.payload->size() <= options_.limits.max_record;
}

[[gnu::noinline]] const Event* EventMaker::make_any(const formats::Message& message) {
  if (is_skipped(message)) {
    unpacker_.close();
    ++tombstones_;
    return nullptr;
  }
  return read_first(message) ? finish(message) : nullptr;
}

const Event* EventMaker::make_next(const formats::Message& message) {
  read_next();
  return finish(message);
}

std::optional<Control> EventMaker::forward_tombstone(const formats::Message& message) {
  if (!message.is_forwarded || !is_skipped(message)) return std::nullopt;
  forwards_tombstones_ = true;
  return envelopes_.tombstone({.time = message_time(message), .stream = stream_of(message)}, message);
}

std::string_view EventMaker::rejected_text(const formats::Message& message) const {
  return is_unpacked_ ? unpacker_.last_of_several().value_or(message.original) : message.original;
}

bool EventMaker::is_skipped(const formats::Message& message) const {
  return !message.payload && message.problem.empty() && !options_.keep_tombstones;
}

// Makes the message's first object that of the event, with its fields. Returns false if it has none.
bool EventMaker::read_first(const formats::Message& message) {
  if (std::exchange(is_unpacked_, false)) unpacker_.close();
  format_time_ = {};
  is_time_partial_ = false;
  if (!message.problem.empty()) throw RecordError{std::string{message.problem}};
  if (!message.payload) {
    replace_object("{}");
    return true;
  }
  if (message.converter != nullptr) return read_converted(*message.converter, *message.payload);
  if (payload_converter_) return read_converted(*payload_converter_, *message.payload);
  return read_json(message.decoded ? *message.payload : decode_payload(decoder_, message), message.one_line);
}

bool EventMaker::read_converted(const formats::Converter& converter, std::string_view record) {
  writer_.take_invalid_bytes();
  const formats::Converter::Result result = converter.convert(record, writer_);
  format_time_ = result.time;
  is_time_partial_ = result.is_time_partial;
  if (!result.is_checked || unpacker_.opens_all()) return read_json(result.object, false);
  check_size(result.object);
  event_.object = result.object;
  if (!columns_.fill(converter, result, projection_, fields_)) replace_object(result.object);
  may_have_reserved_key_ = false;
  return true;
}

inline bool EventMaker::read_json(std::string_view text, bool is_one_line) {
  check_size(text);
  if (unpacker_.opens_all() || projection_.validate_and_scan(text, fields_, options_.limits.max_depth))
      [[unlikely]] {
    return unpack(text);
  }
  event_.object = text;
  may_have_reserved_key_ = fields_.may_have_reserved_key();
  if (!is_one_line) tidy_up();
  return true;
}

[[gnu::noinline]] bool EventMaker::unpack(std::string_view text) {
  if (!unpacker_.open(text)) {
    throw RecordError{
        projection_.validate_and_scan(text, fields_, options_.limits.max_depth).value().message()};
  }
  is_unpacked_ = true;
  if (!has_more()) return false;
  read_next();
  return true;
}

void EventMaker::read_next() {
  event_.object = unpacker_.next();
  if (const auto error = projection_.validate_and_scan(event_.object, fields_, options_.limits.max_depth)) {
    throw RecordError{error->message()};
  }
  may_have_reserved_key_ = fields_.may_have_reserved_key();
  tidy_up();
}

inline void EventMaker::check_size(std::string_view text) const {
  if (text.size() > options_.limits.max_record) throw RecordError{std::string{formats::kTooLong}};
}

// An event is one line.
void EventMaker::tidy_up() {
  event_.object = trim(event_.object);
  if (event_.object.find('\n') == std::string_view::npos &&
      event_.object.find('\r') == std::string_view::npos) {
    return;
  }
  compact_.clear();
  json::append_compact(compact_, event_.object);
  replace_object(compact_.view());
}

void EventMaker::replace_object(std::string_view object) {
  event_.object = object;
  projection_.scan(object, fields_);
}

// The edits come after the time, so that --drop may name its property.
const Event* EventMaker::finish(const formats::Message& message) {
  find_time(message);
  if (!has_made_event_ && !is_replica_) times_.refuse_if_doubtful(record(message));
  if (message.is_forwarded || message.event != nullptr) fill_envelope(message);
  has_made_event_ = true;
  event_.object = editor_.apply(event_.object, message.input);
  // A saved stream's keys have their underscore already.
  if ((may_have_reserved_key_ || !properties_.empty()) && (message.event == nullptr || is_unpacked_)) {
    event_.object = protect_reserved_keys(event_.object, protected_);
  }
  if (const std::uint64_t count = writer_.take_invalid_bytes(); count > 0) [[unlikely]] {
    if (invalid_bytes_ == 0) {
      warn_(fmt::format(
          "{} has bytes that are not UTF-8, and each becomes U+FFFD; --encoding converts them, as in "
          "--encoding windows-1252",
          message.input));
    }
    invalid_bytes_ += count;
  }
  return &event_;
}

inline std::string_view EventMaker::stream_of(const formats::Message& message) const {
  return name_.empty() && !options_.name ? message.stream : name_;
}

void EventMaker::fill_envelope(const formats::Message& message) {
  if (message.is_forwarded) {
    event_.envelope = envelopes_.of_message(event_, message, std::exchange(has_added_time_, false));
  } else {
    const std::string_view saved = message.event->envelope;
    event_.envelope = options_.name || options_.time ? envelopes_.of_saved(event_, saved) : saved;
  }
}

void EventMaker::find_time(const formats::Message& message) {
  event_.stream = stream_of(message);
  event_.envelope = {};
  event_.time.reset();
  if (const Event* saved = message.event) {
    if (!options_.name) event_.stream = saved->stream;
    event_.time = saved->time;
    if (!options_.time) return;
  }
  prepare_for_time(message);
  try {
    if (!events_lack_time()) event_.time = times_.find(record(message));
  } catch (const RecordError& error) {
    throw UnusableTime{error.what()};
  }
  if (is_time_partial_) replace_partial_time(message);
  if (times_.basis() == TimeFinder::Basis::kMessageTimestamp && !options_.time_as) {
    const std::string_view timed = properties_.add_default_time(event_.object, *event_.time);
    has_added_time_ = std::exchange(event_.object, timed).data() != timed.data();
  }
}

// The event time may have come from elsewhere, and then the property stays as it is.
void EventMaker::replace_partial_time(const formats::Message& message) {
  const bool is_same_time = options_.time ? *options_.time == "time" : message.converter != nullptr;
  const std::string_view partial = json::find_member(event_.object, "time");
  if (!event_.time || !is_same_time || !partial.starts_with('"')) return;
  with_time_.clear();
  with_time_.append({event_.object.begin(), partial.begin() + 1});
  time_writer_.append(with_time_, *event_.time);
  with_time_.append({partial.end() - 1, event_.object.end()});
  event_.object = with_time_.view();
}

void EventMaker::prepare_for_time(const formats::Message& message) {
  if (times_.must_decide(record(message))) [[unlikely]] {
    if (is_replica_) throw RecordError{"only the original decides where the time is"};
    if (const std::optional<std::string> note = times_.decide(record(message))) warn_(*note);
    replace_object(event_.object);
  }
  if (!properties_.empty()) add_properties(message);
}

void EventMaker::add_properties(const formats::Message& message) {
  const bool is_bare =
      !message.offset && !message.partition && !message.timestamp && !message.key && message.headers.empty();
  if (!std::exchange(has_added_properties_, true) && is_bare && message.line > 0 &&
      properties_.paths().size() > (options_.type_as ? 1U : 0U)) {
    warn_(fmt::format("{} has no Kafka key, headers or timestamp, so the properties made of them are null",
                      message.input));
  }
  replace_object(properties_.add_to(event_.object, message));
}

bool EventMaker::can_make_anywhere() const {
  return has_made_event_ && !editor_.depends_on_order() && !editor_.is_looking_for_properties();
}

const Event* EventMaker::try_make(const formats::Message& message, bool is_first) {
  if (!std::exchange(is_replica_, true)) {
    warn_ = [](std::string_view) {};
    editor_.stop_looking_for_properties();
    decoder_.become_replica();
  }
  const auto counted = [this] { return invalid_bytes_ + editor_.failed_casts() + times_.found_in_turn(); };
  const std::uint64_t counted_before = counted();
  try {
    const Event* event = is_first ? make(message) : make_next(message);
    return counted() == counted_before && can_make_anywhere() ? event : nullptr;
  } catch (const std::runtime_error&) {
    return nullptr;
  }
}

void EventMaker::report(Stats& stats) const {
  stats.add("tombstones", tombstones_);
  editor_.report(stats);
  if (invalid_bytes_ > 0) stats.add("invalid_bytes", invalid_bytes_);
}

void EventMaker::report_totals() {
  editor_.report_totals();
  if (const std::optional<std::string> guess = times_.readers().describe_guess(options_.language.zone))
    warn_(*guess);
  if (invalid_bytes_ > 1) warn_(fmt::format("{} bytes were not UTF-8", invalid_bytes_));
  if (tombstones_ > 0) {
    warn_(fmt::format("skipped {}{}; --keep-tombstones makes events of them",
                      count_of(tombstones_, "tombstone"),
                      forwards_tombstones_ ? ", except for a Kafka sink" : ""));
  }
}

void EventMaker::save(StateWriter& out) const {
  times_.save(out);
  editor_.save(out);
  decoder_.save(out);
}

void EventMaker::restore(StateReader& in) {
  times_.restore(in);
  editor_.restore(in);
  decoder_.restore(in);
}

}  // namespace ep::source
