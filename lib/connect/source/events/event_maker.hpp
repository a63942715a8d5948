// Turns a message into an event: decodes and validates its payload, finds its time and edits its properties.
#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "connect/formats/converter.hpp"
#include "connect/formats/file_reader.hpp"
#include "connect/source/events/column_slots.hpp"
#include "connect/source/events/event_editor.hpp"
#include "connect/source/events/message_properties.hpp"
#include "connect/source/events/time_finder.hpp"
#include "connect/source/events/unpacker.hpp"
#include "connect/source/options.hpp"
#include "core/engine/stats.hpp"
#include "core/time/rfc3339.hpp"

namespace ep::source {

class EventMaker {
 public:
  // `options` outlives it. Throws UsageError.
  explicit EventMaker(const EventOptions& options);
  EventMaker(const EventMaker&) = delete;
  EventMaker& operator=(const EventMaker&) = delete;

  // Before the first message. `default_name` is the stream's name if there is no --name, and outlives this.
  void begin(std::string_view default_name, Warn warn);

  // Before the first message. The fields of events will also have these values, at the slots returned.
  std::vector<json::Slot> scan_also(const json::Projection& later) {
    shares_scan_ = true;
    return projection_.include(later);
  }
  // What the fields of its events have, or null if scan_also() was not called.
  const json::Projection* shared_projection() const { return shares_scan_ ? &projection_ : nullptr; }

  // The event dies with the message, and at the next call. Returns null for a tombstone that is skipped, and
  // for an empty array. Throws RecordError.
  const Event* make(const formats::Message& message);
  // A message may be an array of events. make() then gives the first, and make_next() each of the others.
  bool has_more() const { return unpacker_.has_more(); }
  const Event* make_next(const formats::Message& message);
  // For a message of which make() has made no event: the record that passes it on, if it is a tombstone.
  std::optional<Control> forward_tombstone(const formats::Message& message);
  // After a RecordError: the part of the message that is lost.
  std::string_view rejected_text(const formats::Message& message) const;

  // Whether ordinary messages neither need nor change its state, so that replicas can make them on other
  // threads. A replica is a new maker with the saved state of this one.
  bool can_make_anywhere() const;
  // A replica is outdated once this has changed.
  std::uint64_t revision() const { return times_.revision(); }
  // For a replica: as make(), or as make_next() if `is_first` is false. Returns null if the original must
  // make the whole message in its turn, such as one that is rejected or counted, or takes the time of the
  // line before.
  const Event* try_make(const formats::Message& message, bool is_first);
  // For the original, before make() and save(): the time of the last event that a replica made of an input.
  void note_time(const formats::Message& message, EventTime time) { times_.note_time(message, time); }

  // Before a file is read: looks through it for a date that shows whether the day or the month comes first.
  // Stops at the first event unless its time is of that kind. A failure is left for the run to report.
  void survey(formats::FileReader& reader);

  // For looking ahead, and much cheaper: the least time that make() and make_next() will find. A message that
  // they will reject may have one too. Call rewind() before reading the messages again.
  std::optional<EventTime> peek_time(const formats::Message& message);
  // The same for the lines that follow `message`, as far as that is quick. Returns how many it has done.
  std::size_t peek_times(const formats::Message& message, std::span<const std::string_view> lines,
                         std::span<EventTime> times);
  calendar::EventTimeReader& time_reader(std::string_view input) {
    return times_.readers().of(input).reader();
  }
  void rewind() { times_.rewind(); }
  // Whether another maker, given this one's saved state, can peek at any part of the input.
  bool can_peek_anywhere() const { return times_.is_decided() && !times_.depends_on_order(); }
  // For such a maker: the lines before are unknown, so a line that would take their time gives kEndOfTime.
  void start_anywhere(std::string_view input) { times_.start_anywhere(input); }
  bool events_lack_time() const { return times_.events_lack_time(); }

  // For --multiline: whether a line has a time, and so starts a record.
  bool has_time(const formats::Message& line);
  // For --describe: the time that the format gave the last event, as it was written, or nothing.
  std::string_view format_time() const { return format_time_; }
  std::uint64_t invalid_bytes() const { return invalid_bytes_; }

  const EventOptions& options() const { return options_; }
  schemas::PayloadDecoder& decoder() { return decoder_; }

  void report(Stats& stats) const;
  void report_totals();

  void save(StateWriter& out) const;
  void restore(StateReader& in);

 private:
  bool is_json_line(const formats::Message& message) const;
  const Event* make_any(const formats::Message& message);
  bool is_skipped(const formats::Message& message) const;
  bool read_first(const formats::Message& message);
  bool read_converted(const formats::Converter& converter, std::string_view record);
  bool read_json(std::string_view text, bool is_one_line);
  bool unpack(std::string_view text);
  void read_next();
  void check_size(std::string_view text) const;
  void tidy_up();
  void replace_object(std::string_view object);

  void note_whether_timed(const formats::Message& message);
  void prepare_for_time(const formats::Message& message);
  void add_properties(const formats::Message& message);
  std::string_view stream_of(const formats::Message& message) const;
  void find_time(const formats::Message& message);
  void replace_partial_time(const formats::Message& message);
  void fill_envelope(const formats::Message& message);
  const Event* finish(const formats::Message& message);
  TimeFinder::Record record(const formats::Message& message) const { return {message, event_, format_time_}; }

  bool has_time_in_payload(const formats::Message& message) const;
  bool scan_without_validating(const formats::Message& message);
  template <typename Visit>
  void for_each_object(const formats::Message& message, Visit visit);

  const EventOptions& options_;
  Warn warn_ = [](std::string_view) {};
  std::string_view name_;

  schemas::PayloadDecoder decoder_;
  // For the payloads of messages, if --format or --regex says that they are text.
  std::shared_ptr<const formats::Converter> payload_converter_;
  formats::ObjectWriter writer_;
  Unpacker unpacker_;
  json::Projection projection_;
  ColumnSlots columns_;
  TimeFinder times_;
  MessageProperties properties_;
  EventEditor editor_;
  EnvelopeWriter envelopes_;
  bool keeps_json_as_it_is_;

  Event event_;
  json::Fields fields_;
  std::string_view format_time_;
  bool is_time_partial_ = false;
  bool may_have_reserved_key_ = false;
  bool is_unpacked_ = false;
  bool has_added_time_ = false;
  calendar::Rfc3339Writer time_writer_;
  Buffer with_time_;
  Buffer compact_;
  Buffer protected_;

  std::uint64_t tombstones_ = 0;
  std::uint64_t invalid_bytes_ = 0;
  bool has_added_properties_ = false;
  bool forwards_tombstones_ = false;
  bool has_seen_format_time_ = false;
  std::string untimed_input_;  // The one that has decided that events have no time.
  bool has_made_event_ = false;
  bool is_replica_ = false;
  bool shares_scan_ = false;
};

// For ReadOptions::make_time_test.
formats::ReadOptions::TimeTest make_time_test(const EventOptions& options);

}  // namespace ep::source
