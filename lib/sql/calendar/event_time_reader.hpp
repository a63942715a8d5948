// Reads an event's time, however its producer spelled it: what --time-format, --zone and --year govern.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "core/base/state.hpp"
#include "core/base/time.hpp"
#include "core/time/rfc3339.hpp"
#include "sql/calendar/epoch_number.hpp"
#include "sql/calendar/time_pattern.hpp"
#include "sql/calendar/zone.hpp"

namespace ep::calendar {

struct TimeSettings {
  std::string format;       // Empty, the name of an EpochUnit, or a Java pattern.
  Zone zone;                // For times that name no zone, or an abbreviation.
  std::optional<int> year;  // The year of the first time that names none.
};

// Each input needs its own reader, because earlier times settle what a later one leaves open: its year, the
// order of its day and month, and which of two instants it means in the hour that the clocks repeat.
class EventTimeReader {
 public:
  // Throws UsageError for a bad format or year.
  explicit EventTimeReader(const TimeSettings& settings = {});

  // `text` is the content of a string, or any other JSON value as it was written. Throws RecordError, which
  // names the value and the cause.
  EventTime read(std::string_view text) {
    const EventTime time = read_if_usual(text);
    return time != kEndOfTime ? time : read_unusual(text);
  }
  // The fast path of read(), for RFC 3339 in UTC. Returns kEndOfTime for any other text, and in a regional
  // zone, where each time bears on the next.
  EventTime read_if_usual(std::string_view text) {
    return !has_fast_path_ || !text.ends_with('Z') ? kEndOfTime : rfc3339_.read_or_never(text);
  }

  // Whether --time-format was given.
  bool has_format() const { return pattern_ || unit_; }
  // Whether read() would succeed.
  bool can_read(std::string_view text) const;
  // For finding the time property: whether `text` is a time that read() knows, or would know given another
  // flag. Digits alone do not count, unless the pattern reads them.
  bool looks_like_timestamp(std::string_view text) const;

  // Whether `text` is a date such as 03/04/2026, and no other has shown whether the day or the month is
  // first.
  bool needs_date_order(std::string_view text) const;
  // Whether `text` is a date such as 04-Mar-26, whose year has two digits.
  bool has_ambiguous_year(std::string_view text) const;
  // Learns the order from a date such as 13/04/2026, as read() does. Returns whether any date has shown one.
  bool learn_date_order(std::string_view text);

  // Whether the result of read() can depend on the calls before it, once the order of day and month is known.
  bool depends_on_order() const { return year_ || !zone_.is_fixed(); }
  // How the last call of read(), beyond its fast path, depended on the calls before it.
  enum class Dependence {
    // Any copy of this reader that was made since the last kNewContext gives the same result.
    kNone,
    // The text must be read in order, because earlier times affect it or it affects later ones.
    kInTurn,
    // As kInTurn, and earlier copies are out of date: a new month has begun, or the date order has changed.
    kNewContext,
  };
  Dependence last_dependence() const { return dependence_; }
  // Tells it of the last time, which a copy has read.
  void set_previous(EventTime time);
  // Whether a time has named no year.
  bool has_supplied_year() const { return latest_day_.has_value(); }
  // The first time of an hour that the clocks repeated, unless a short step from one of the two hours into
  // the other has shown which it was.
  std::optional<EventTime> guessed_time() const {
    return guess_ && (!guess_->is_confirmed || guess_->has_stepped_back) ? std::optional{guess_->time}
                                                                         : std::nullopt;
  }
  enum class Direction { kUnknown, kForwards, kBackwards };
  // From the next rewind() on, the first time is read as if it followed this one.
  void expect_first(EventTime time, Direction direction = Direction::kUnknown) {
    expected_first_ = {time, direction};
  }
  // Prepares to read the same times again. The order of day and month is kept.
  void rewind();

  void save(StateWriter& out) const;
  void restore(StateReader& in);

 private:
  struct Reading;
  struct Guess {
    EventTime time;
    bool is_confirmed = false;
    bool has_stepped_back = false;  // Into the hour that it had left, where a long gap would fit too.
  };

  EventTime read_unusual(std::string_view text);
  Reading interpret(std::string_view text) const;
  Reading interpret_text(std::string_view text, std::optional<int> year) const;
  bool is_nearer(EventTime time, EventTime other) const;
  Reading locate(const std::variant<Timestamp, Unreadable>& parsed) const;
  Reading complete_year(std::string_view text) const;
  bool is_of_unset_clock(std::int64_t day) const;
  int year_for(Date date) const;
  Dependence note_day(std::int64_t day);
  void note_repeated(EventTime time);
  void note_order(DateOrder shown);
  std::string explain(Unreadable problem, std::string_view text) const;

  Rfc3339Reader rfc3339_;
  std::optional<EpochUnit> unit_;
  std::optional<TimePattern> pattern_;
  Zone zone_;
  std::optional<int> year_;
  bool has_fast_path_ = false;

  std::optional<std::int64_t> latest_day_;   // Among the times that named no year.
  std::optional<std::int64_t> earlier_day_;  // The last of those since then, in an earlier month.
  std::optional<EventTime> previous_;
  std::optional<std::pair<EventTime, Direction>> expected_first_;
  std::optional<Guess> guess_;
  Direction direction_ = Direction::kUnknown;  // In which the input has entered that hour.
  DateOrder order_ = DateOrder::kUnknown;
  Dependence dependence_ = Dependence::kNone;
};

}  // namespace ep::calendar
