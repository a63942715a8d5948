// Reads an event's time, however its producer spelled it: what --time-format, --zone and --year govern.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/base/state.hpp"
#include "core/base/time.hpp"
#include "core/time/rfc3339.hpp"
#include "sql/calendar/time_pattern.hpp"
#include "sql/calendar/zone.hpp"

namespace ep::calendar {

struct TimeSettings {
  std::string format;       // Empty, "seconds", "millis", "micros", "nanos" or a Java pattern.
  Zone zone;                // Of times that name none.
  std::optional<int> year;  // Of the first time that names none.
};

// Each input wants a copy of its own, since times without a year depend on the ones before them.
class EventTimeReader {
 public:
  // Throws UsageError for a bad format or year.
  explicit EventTimeReader(const TimeSettings& settings = {});

  // `text` is the content of a string, or a number as it was written. Throws RecordError, which names the
  // value and the cause.
  EventTime read(std::string_view text) {
    const EventTime time = read_if_usual(text);
    return time != kEndOfTime ? time : read_unusual(text);
  }
  // What read() gives for RFC 3339 in UTC, and kEndOfTime for all else.
  EventTime read_if_usual(std::string_view text) {
    return has_format() || !text.ends_with('Z') ? kEndOfTime : rfc3339_.read_or_never(text);
  }

  // Whether --time-format was given.
  bool has_format() const { return pattern_ || unit_digits_; }
  // Whether read() would succeed.
  bool can_read(std::string_view text) const;
  // For finding the time property: whether a string is a date that read() knows, or would know given --year
  // or --time-format. A number in a string is not one, unless the pattern reads it.
  bool looks_like_timestamp(std::string_view text) const;

  // Whether times so far have lacked a year, so that the result of read() depends on the order of calls.
  bool depends_on_order() const { return latest_day_.has_value(); }

  void save(StateWriter& out) const;
  void restore(StateReader& in);

 private:
  struct Reading;

  EventTime read_unusual(std::string_view text);
  Reading interpret(std::string_view text) const;
  Reading interpret_text(std::string_view text, std::optional<int> year) const;
  Reading complete_year(std::string_view text) const;
  int year_for(Date date) const;

  Rfc3339Reader rfc3339_;
  std::optional<int> unit_digits_;  // An epoch number counts units of ten to this power nanoseconds.
  std::optional<TimePattern> pattern_;
  Zone zone_;
  std::optional<int> year_;
  std::optional<std::int64_t> latest_day_;  // Of the times that named no year.
};

}  // namespace ep::calendar
