// The history of a place's clocks, from the system's zone database.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace ep::calendar {

// A stretch of time with one offset. It lasts until the next one begins.
struct Period {
  std::int64_t begin;  // In seconds since the epoch.
  std::chrono::seconds offset;
  std::string abbreviation;
};

class Region {
 public:
  // Returns null if the database has no such name. A region is loaded once, and lives as long as the process.
  static const Region* find(std::string_view name);
  static std::vector<std::string> all_names();

  // `rule` is the POSIX TZ string that takes over where `periods` end.
  Region(std::string name, std::vector<Period> periods, std::string_view rule);

  const std::string& name() const { return name_; }
  const Period& period_at(std::int64_t second) const;

 private:
  std::string name_;
  std::vector<Period> periods_;
  std::int64_t cycle_begin_;  // From here on, the periods repeat every 400 years, as the calendar does.
};

}  // namespace ep::calendar
