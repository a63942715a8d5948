// Finds each event's time: where --time says, where the format has it, or where the first event suggests.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "connect/formats/converter.hpp"
#include "connect/formats/message.hpp"
#include "connect/source/events/options.hpp"
#include "connect/source/events/time_readers.hpp"
#include "core/json/projection.hpp"
#include "core/json/sole_member_finder.hpp"
#include "core/json/text.hpp"
#include "sql/calendar/event_time_reader.hpp"
#include "sql/compiler/expression.hpp"

namespace ep::source {

calendar::TimeSettings time_settings(const EventOptions& options);

class TimeFinder {
 public:
  // Where the time is, for a record whose format does not say.
  enum class Basis { kUndecided, kNone, kMessageTimestamp, kProperty, kExpression };

  // A record whose time is sought. The event has its fields.
  struct Record {
    const formats::Message& message;
    const Event& event;
    std::string_view format_time;  // The time that its converter gave, if any.
  };

  // Adds what it reads to `projection`, also later. Throws UsageError.
  TimeFinder(const EventOptions& options, json::Projection& projection);

  Basis basis() const { return basis_; }
  bool events_lack_time() const { return basis_ == Basis::kNone && !has_format_times_; }
  // Whether decide() must come before find().
  bool must_decide(const Record& record) const {
    return basis_ == Basis::kUndecided && !goes_by_format(record);
  }
  // Settles the basis by the first event, which must then be scanned again. Returns a note for the user, or
  // nothing. Throws UsageError if there are several candidates.
  std::optional<std::string> decide(const Record& record);

  // Not if events lack time. Throws RecordError, or UsageError if the times of a table or a log need an
  // option.
  EventTime find(const Record& record) {
    const formats::Message& message = record.message;
    const bool is_json = message.payload && message.converter == nullptr;
    const EventTime time = is_json ? find_if_usual(*record.event.fields) : kEndOfTime;
    return time != kEndOfTime ? time : find_unusual(record);
  }
  // The fast path of find(), for the fields of a JSON record. Returns kEndOfTime if it takes more.
  EventTime find_if_usual(const json::Fields& fields) {
    return basis_ == Basis::kProperty ? read_if_usual(fields[slot_]) : kEndOfTime;
  }

  // For the first event, after find(). Throws UsageError if its time shows that all may be misread.
  void refuse_if_doubtful(const Record& record);

  // For looking ahead, if the basis is a property: gives `fields` that one value without a scan, if it can. A
  // record that lacks the property may then seem to have it.
  bool peek_property(std::string_view object, json::Fields& fields) const {
    const std::string_view raw = finder_ ? finder_->find(object) : std::string_view{};
    if (!raw.empty()) fields.values_to_set(projection_.nodes().size())[slot_] = raw;
    return !raw.empty();
  }
  // Both of the above for many objects. Returns the number of the first ones whose times it has found.
  std::size_t peek_usual(std::span<const std::string_view> objects, std::span<EventTime> times);
  // What find() will give for a row or a line, without converting it, or nothing if that cannot be told so.
  std::optional<EventTime> peek_unconverted(const formats::Message& message);
  // Whether a scan has shown that find() would throw, which is slow.
  bool is_absent(const json::Fields& fields) const { return json::is_null_or_missing(fields[slot_]); }

  // Whether the record has what looks like a time, even one that needs another option to be read.
  bool has_time(const Record& record);
  // For a record that has a time. Returns whether later ones could still tell in which order the input writes
  // day and month.
  bool learn_date_order(const Record& record);

  // Whether any time can depend on those before it, as one without a year does.
  bool depends_on_order() const { return readers_.depends_on_order(); }
  // Whether the first events have shown where the time is.
  bool is_decided() const { return basis_ != Basis::kUndecided || has_format_times_; }
  // How many times had to be found in the order of the input, such as that of a line which takes the one
  // before.
  std::uint64_t found_in_turn() const { return continuations_ + readers_.counts().in_turn; }
  // Changes when a time has changed how later ones are read.
  std::uint64_t revision() const { return readers_.counts().new_contexts; }
  // Leaves it as if it had found the time of `message` itself.
  void note_time(const formats::Message& message, EventTime time);
  void start_anywhere(std::string_view input) { readers_.of(input).previous = kEndOfTime; }
  TimeReaders& readers() { return readers_; }
  void rewind() { readers_.rewind(); }

  void save(StateWriter& out) const;
  void restore(StateReader& in);

 private:
  // A time as it was written, or as an expression or Kafka gave it. It is missing if both are empty.
  struct Value {
    std::string_view text;
    std::optional<EventTime> instant;
  };

  // A usual time has no escapes to undo.
  EventTime read_if_usual(std::string_view raw) {
    return raw.starts_with('"') ? usual_.read_if_usual({raw.data() + 1, raw.size() - 2}) : kEndOfTime;
  }
  bool goes_by_format(const Record& record) const;
  void choose_slot(json::Slot slot);
  void choose_property(const std::string& name);
  EventTime find_unusual(const Record& record);
  EventTime find_in_log(const Record& record, InputTimes& times);
  Value value_in(const Record& record);
  std::optional<Value> time_in_line(const Record& record);
  EventTime read(const Record& record, const Value& value, InputTimes& times);
  [[noreturn]] void reject_missing(const Record& record);

  json::Projection& projection_;
  Basis basis_ = Basis::kUndecided;
  bool is_given_ = false;  // By --time.
  std::string label_;      // The property or the expression, as the user would write it.
  std::optional<std::string> found_name_;
  json::Slot slot_ = 0;
  std::optional<json::SoleMemberFinder> finder_;  // If the slot is of a top-level property.
  std::optional<sql::Expression> expression_;
  bool has_format_times_ = false;
  std::uint64_t continuations_ = 0;

  calendar::Zone zone_;
  TimeReaders readers_;
  calendar::EventTimeReader usual_ = readers_.unused();
  std::vector<std::string_view> peeked_;
  Buffer scratch_;
  int suggestions_left_ = 10;
};

}  // namespace ep::source
