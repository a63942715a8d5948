// Time zones, named as Java names them. The TZ variable and the locale play no part.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "core/base/time.hpp"
#include "core/time/civil.hpp"

namespace ep::calendar {

class Region;

// A Zone is cheap to copy, and safe to share between threads. Only a region needs the zone database.
class Zone {
 public:
  // UTC.
  Zone() = default;
  // A zone that is always `offset` ahead of UTC.
  explicit Zone(std::chrono::seconds offset) : offset_(offset) {}

  // Knows "UTC", "Z", "+05:30", "GMT+5", "Europe/London" and Java's short ids, such as "PST".
  static std::optional<Zone> find(std::string_view name);
  // As find(), but throws RecordError, with a suggestion.
  static Zone named(std::string_view name);
  // For --zone: as named(), but throws UsageError, also for a short id that people mean otherwise.
  static Zone from_option(std::string_view name);

  // Whether it is an offset rather than a region.
  bool is_fixed() const { return region_ == nullptr; }
  std::chrono::seconds offset_at(EventTime time) const {
    return region_ == nullptr ? offset_ : region_offset_at(time);
  }
  LocalTime to_local(EventTime time) const { return LocalTime{time.time_since_epoch() + offset_at(time)}; }

  // Which instant is meant by a time that the clocks showed twice. java.time takes the earlier.
  enum class Overlap { kEarlier, kLater };
  // A time that the clocks skipped moves forward by the length of the gap.
  EventTime to_instant(LocalTime time, Overlap overlap = Overlap::kEarlier) const {
    return EventTime{time.time_since_epoch() -
                     (region_ == nullptr ? offset_ : region_offset_of(time, overlap))};
  }

  // Whether the clocks showed the same at another instant.
  bool is_repeated(EventTime time) const {
    return to_instant(to_local(time)) != to_instant(to_local(time), Overlap::kLater);
  }

  // "UTC", "+05:30", "Europe/London".
  std::string name() const;
  // "UTC", "GMT+05:30", "BST".
  std::string abbreviation_at(EventTime time) const;

 private:
  std::chrono::seconds region_offset_at(EventTime time) const;
  std::chrono::seconds region_offset_of(LocalTime time, Overlap overlap) const;

  const Region* region_ = nullptr;
  std::chrono::seconds offset_{0};
};

}  // namespace ep::calendar
