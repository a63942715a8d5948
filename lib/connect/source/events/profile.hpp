// What a sample of events has in it: its properties, and those that could serve as its time.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "core/base/hash.hpp"
#include "core/json/path.hpp"
#include "core/json/text.hpp"
#include "sql/calendar/event_time_reader.hpp"

namespace ep::source {

// How far a sequence of times is out of order.
class Disorder {
 public:
  // `lane` tells partitions and files apart.
  void add(EventTime time, const std::string& lane);

  std::uint64_t count = 0;
  std::uint64_t out_of_order = 0;
  EventTime oldest = kEndOfTime;
  EventTime newest = kBeginningOfTime;
  Duration worst{};
  Duration worst_in_lane{};

 private:
  std::map<std::string, EventTime> newest_by_lane_;
};

class Profile {
 public:
  struct Property {
    std::string path;
    std::vector<json::Kind> kinds;
    std::vector<std::string> examples;
    std::uint64_t events = 0;      // That have it.
    std::uint64_t last_event = 0;  // That had it, from 1.

    enum class Role { kUnseen, kNoTime, kTime };
    Role role = Role::kUnseen;  // By its first value that is not null.
    Disorder disorder;
    std::string time_problem;
  };

  explicit Profile(const calendar::TimeSettings& settings) : times_(settings) {}

  // `object` is valid.
  void add(std::string_view object, const std::string& lane);

  std::uint64_t events() const { return events_; }
  // In the order in which they first appeared.
  const std::vector<Property>& properties() const { return properties_; }
  // Whether there were more properties than it keeps.
  bool is_partial() const { return is_partial_; }

 private:
  void add_value(std::string_view raw);
  void add_leaf(std::string_view raw);
  void add_time(Property& property, std::string_view raw);

  calendar::EventTimeReader times_;
  std::vector<Property> properties_;
  TextMap<std::size_t> index_;
  std::uint64_t events_ = 0;
  bool is_partial_ = false;
  json::Path path_;
  std::string lane_;
};

}  // namespace ep::source
