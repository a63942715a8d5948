// Finds each event's time: where --time says, or else where the first event suggests.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "connect/formats/message.hpp"
#include "connect/source/events/time_readers.hpp"
#include "connect/source/options.hpp"
#include "core/json/projection.hpp"
#include "core/json/text.hpp"
#include "sql/calendar/event_time_reader.hpp"
#include "sql/compiler/expression.hpp"

namespace ep::source {

calendar::TimeSettings time_settings(const EventOptions& options);

// Whether a property is probably a timestamp: a string that reads as one, or a number named like a time.
bool looks_like_time(std::string_view name, std::string_view raw, const calendar::EventTimeReader& reader);

class TimeFinder {
 public:
  enum class Basis { kUndecided, kNone, kMessageTimestamp, kProperty, kExpression };

  // Adds what it reads to `projection`, also later. Throws UsageError.
  TimeFinder(const EventOptions& options, json::Projection& projection);

  Basis basis() const { return basis_; }
  // Settles the basis by the first event, which must then be scanned again. Returns a note for the user, or
  // nothing. Throws UsageError if there are several candidates.
  std::optional<std::string> decide(const formats::Message& message, std::string_view object);

  // Not for Basis::kNone. `event` has its fields. Throws RecordError.
  EventTime find(const formats::Message& message, const Event& event) {
    const bool is_in_payload = basis_ == Basis::kProperty && message.payload;
    const std::string_view raw = is_in_payload ? (*event.fields)[slot_] : std::string_view{};
    // A usual time has no escapes to undo.
    const EventTime time =
        raw.starts_with('"') ? readers_.shared().read_if_usual({raw.data() + 1, raw.size() - 2}) : kEndOfTime;
    return time != kEndOfTime ? time : find_unusual(message, event);
  }
  // After find(): a note for the user if the time was read as an epoch number, but may be a date.
  std::optional<std::string> doubt(const Event& event);

  // Whether a scan has shown that find() would throw, which is slow.
  bool is_absent(const json::Fields& fields) const { return json::is_null_or_missing(fields[slot_]); }

  // Whether a time can depend on those before it, as one without a year does.
  bool depends_on_order() const { return readers_.depends_on_order(); }
  void rewind() { readers_.rewind(); }

  void save(StateWriter& out) const;
  void restore(StateReader& in);

 private:
  void choose_property(const std::string& name);
  EventTime find_unusual(const formats::Message& message, const Event& event);
  EventTime evaluate(const formats::Message& message, const Event& event);
  EventTime read(const formats::Message& message, std::string_view text);
  [[noreturn]] void reject_value(std::string_view raw, std::string_view object);

  json::Projection& projection_;
  Basis basis_ = Basis::kUndecided;
  std::string label_;  // The property or the expression, as the user would write it.
  std::optional<std::string> found_name_;
  json::Slot slot_ = 0;
  std::optional<sql::Expression> expression_;

  calendar::Zone zone_;
  TimeReaders readers_;
  Buffer scratch_;
  int suggestions_left_ = 10;
};

}  // namespace ep::source
