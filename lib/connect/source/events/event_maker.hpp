// Turns a message into an event: decodes and validates its payload, finds its time and edits its properties.
#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <string_view>

#include "connect/formats/message.hpp"
#include "connect/source/events/cast.hpp"
#include "connect/source/events/message_properties.hpp"
#include "connect/source/events/time_finder.hpp"
#include "connect/source/options.hpp"
#include "core/engine/absent_properties.hpp"
#include "core/engine/stats.hpp"

namespace ep::source {

class EventMaker {
 public:
  using Warn = std::function<void(std::string_view)>;

  // `options` outlives it. Throws UsageError.
  explicit EventMaker(const EventOptions& options);
  EventMaker(const EventMaker&) = delete;
  EventMaker& operator=(const EventMaker&) = delete;

  // Before the first message. `default_name` is the stream's name if there is no --name, and outlives this.
  void begin(std::string_view default_name, Warn warn);

  // The event dies with the message, and at the next call. Returns null for a tombstone that is skipped.
  // Throws RecordError.
  const Event* make(const formats::Message& message);

  // For looking ahead, and much cheaper: the time that make() will find. A message that make() will reject
  // may have one too. Call rewind() before reading the messages again.
  std::optional<EventTime> peek_time(const formats::Message& message);
  void rewind() { times_.rewind(); }
  // Whether another maker, given this one's saved state, can peek at any part of the input.
  bool can_peek_anywhere() const;
  bool events_lack_time() const { return times_.basis() == TimeFinder::Basis::kNone; }

  const EventOptions& options() const { return options_; }
  avro::PayloadDecoder& decoder() { return decoder_; }

  void report(Stats& stats) const;
  void report_totals();

  void save(StateWriter& out) const;
  void restore(StateReader& in);

 private:
  void read(const formats::Message& message);
  std::string_view text_of(const formats::Message& message);
  void tidy_up();
  void find_time(const formats::Message& message);
  void add_properties(const formats::Message& message);
  void replace_object(std::string_view object);
  json::Edits edits();
  json::Path edited_path(std::string_view label, std::string_view text);
  void look_for_edited();
  bool is_skipped(const formats::Message& message) const;

  const EventOptions& options_;
  Warn warn_;
  std::string_view name_;

  avro::PayloadDecoder decoder_;
  json::Projection projection_;
  TimeFinder times_;
  MessageProperties properties_;
  std::deque<Cast> casts_;
  std::optional<json::Editor> editor_;
  const formats::Message* edited_message_ = nullptr;  // While the editor runs.
  // What --cast, --keep and --drop name, to warn of a misspelling.
  json::Projection edited_;
  json::Fields edited_fields_;
  std::optional<run::AbsentProperties> absent_;

  Event event_;
  json::Fields fields_;
  bool may_have_reserved_key_ = false;
  Buffer line_;
  Buffer compact_;
  Buffer protected_;
  std::uint64_t tombstones_ = 0;
  bool has_added_properties_ = false;
  bool has_made_event_ = false;
};

}  // namespace ep::source
