// Reads the times of each input apart, since a time may depend on those before it in its own input.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "connect/source/events/minute_cache.hpp"
#include "sql/calendar/event_time_reader.hpp"

namespace ep::source {

// Whether `text` starts like 3/4/2026 or 13.03.2026, whose day and month may stand in either order.
bool starts_with_day_and_month(std::string_view text);

// Counts the times that tie threads to the order of the input: see EventTimeReader::Dependence.
struct DependenceCounts {
  std::uint64_t in_turn = 0;
  std::uint64_t new_contexts = 0;
};

// The times of one input.
class InputTimes {
 public:
  // `counts` outlives it.
  InputTimes(calendar::EventTimeReader reader, DependenceCounts& counts)
      : reader_(std::move(reader)), counts_(counts) {}

  // Throws RecordError.
  EventTime read(std::string_view text) {
    const EventTime time = read_if_familiar(text);
    return time != kEndOfTime ? time : read_unusual(text);
  }
  // The fast paths of read(). Returns kEndOfTime for a text that takes more.
  EventTime read_if_familiar(std::string_view text) {
    const EventTime time = reader_.read_if_usual(text);
    return time != kEndOfTime ? time : cache_.find(text);
  }
  calendar::EventTimeReader& reader() { return reader_; }
  const calendar::EventTimeReader& reader() const { return reader_; }

  // Whether any time has been a date such as 13.03.2026, which says how the others are read.
  bool has_day_and_month() const { return has_day_and_month_; }

  // The time of the last row or line.
  std::optional<EventTime> previous;

  // Tells the reader of the last time, which another thread has read.
  void note_time(EventTime time);

  void rewind();
  void save(StateWriter& out) const;
  void restore(StateReader& in);

 private:
  EventTime read_unusual(std::string_view text);

  calendar::EventTimeReader reader_;
  DependenceCounts& counts_;
  MinuteCache cache_;
  bool has_day_and_month_ = false;
};

class TimeReaders {
 public:
  // Throws UsageError.
  explicit TimeReaders(const calendar::TimeSettings& settings) : unused_(settings) {}
  TimeReaders(const TimeReaders&) = delete;
  TimeReaders& operator=(const TimeReaders&) = delete;

  InputTimes& of(std::string_view input) {
    return last_ != nullptr && last_->first == input ? last_->second : look_up(input);
  }
  // For questions that do not depend on earlier times.
  const calendar::EventTimeReader& unused() const { return unused_; }

  // Whether a time can be read differently for those that were read before it.
  bool depends_on_order() const;
  const DependenceCounts& counts() const { return counts_; }
  // A warning, if an input has times in only one of two hours that the clocks showed alike.
  std::optional<std::string> describe_guess(calendar::Zone zone) const;
  void rewind();

  void save(StateWriter& out) const;
  void restore(StateReader& in);

 private:
  using Map = std::map<std::string, InputTimes, std::less<>>;

  InputTimes& look_up(std::string_view input);

  calendar::EventTimeReader unused_;
  DependenceCounts counts_;
  Map by_input_;
  Map::value_type* last_ = nullptr;
  bool had_day_and_month_ = false;  // In an input other than the last.
};

}  // namespace ep::source
