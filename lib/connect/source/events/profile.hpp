// What a sample of events has in it: its properties, and what could serve as its time.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/base/hash.hpp"
#include "core/json/path.hpp"
#include "core/json/text.hpp"
#include "sql/calendar/date_patterns.hpp"
#include "sql/calendar/event_time_reader.hpp"

namespace ep::source {

// How far a sequence of times is out of order.
class Disorder {
 public:
  // `split` tells partitions and files apart.
  void add(EventTime time, const std::string& split);
  bool has_split(const std::string& split) const { return newest_by_split_.contains(split); }

  std::uint64_t count = 0;
  std::uint64_t out_of_order = 0;
  EventTime oldest = kEndOfTime;
  EventTime newest = kBeginningOfTime;
  Duration worst{};
  Duration worst_in_split{};

 private:
  std::map<std::string, EventTime> newest_by_split_;
};

// The values of something that could be the event time, and the options that it takes to read them.
class TimeCandidate {
 public:
  explicit TimeCandidate(const calendar::TimeSettings& settings) : settings_(settings), reader_(settings) {}
  // For values that can only be read with this --time-format.
  TimeCandidate(const calendar::TimeSettings& settings, const std::string& format);

  void add(std::string_view text, const std::string& split);

  const Disorder& disorder() const { return disorder_; }
  // Why some values could not be read.
  std::string problem() const { return !had_open_date_ || has_open_date() ? problem_ : ""; }
  // How many values could be read, at least given the right order of day and month.
  std::uint64_t count() const { return disorder_.count + open_dates_.size(); }
  // For times without a year: the latest in which the first is not in the future.
  std::optional<int> guessed_year() const { return guessed_year_; }
  // If the values cannot be read as they are, such as 03/04/2026 or 3/4/26: the patterns that fit all of
  // them.
  std::vector<calendar::DatePattern> date_formats() const;

 private:
  // Each input has to show the order of its days and months by itself.
  struct InputDates {
    calendar::EventTimeReader reader;
    std::string first_open;
  };

  bool has_open_date() const;
  void read(std::string_view text, const std::string& split);
  void note_date(std::string_view text, const std::string& split);
  void guess_year(std::string_view text);

  calendar::TimeSettings settings_;
  calendar::EventTimeReader reader_;
  bool needs_format_ = false;
  bool needs_year_ = false;
  Disorder disorder_;
  std::string problem_;
  std::optional<int> guessed_year_;
  // Those that wait for a later date to show the order of day and month, each with its split.
  std::vector<std::pair<std::string, std::string>> open_dates_;
  bool had_open_date_ = false;
  std::map<std::string, InputDates> inputs_;
  std::vector<calendar::DatePattern> patterns_;  // Those that fit all dates so far.
};

class Profile {
 public:
  struct Property {
    json::Path steps;
    std::string path;
    std::vector<json::Kind> kinds;
    std::vector<std::string> examples;
    std::uint64_t events = 0;      // The number of events that have it.
    std::uint64_t last_event = 0;  // The last of those, counted from 1.
    // Set if its first value that is not null looks like a time.
    std::optional<TimeCandidate> time;
    bool is_last_resort = false;  // See may_be_date_of_digits().
  };

  explicit Profile(const calendar::TimeSettings& settings) : settings_(settings), reader_(settings) {}

  // `object` is valid.
  void add(std::string_view object, const std::string& split);

  std::uint64_t events() const { return events_; }
  // In the order in which they first appeared.
  const std::vector<Property>& properties() const { return properties_; }
  // Whether there were more properties than it keeps.
  bool is_partial() const { return is_partial_; }

 private:
  void add_value(std::string_view raw);
  void add_leaf(std::string_view raw);

  calendar::TimeSettings settings_;
  calendar::EventTimeReader reader_;
  std::vector<Property> properties_;
  TextMap<std::size_t> index_;
  std::uint64_t events_ = 0;
  bool is_partial_ = false;
  json::Path path_;
  std::string split_;
  Buffer scratch_;
};

}  // namespace ep::source
