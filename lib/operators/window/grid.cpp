#include "operators/window/grid.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "core/base/error.hpp"
#include "core/base/text.hpp"

namespace ep::window {
namespace {

using calendar::floor_div;
using calendar::floor_mod;
using calendar::LocalTime;

constexpr Duration kHour = std::chrono::hours{1};
constexpr Duration kWeek = std::chrono::weeks{1};
constexpr Duration kMondayBeforeEpoch = -3 * kDay;
constexpr int kEpochYear = 1970;

LocalTime start_of_month(std::int64_t months_since_epoch) {
  return calendar::midnight(
      calendar::day_number({kEpochYear + static_cast<int>(floor_div(months_since_epoch, 12)),
                            1 + static_cast<int>(floor_mod(months_since_epoch, 12))}));
}

std::int64_t months_since_epoch(LocalTime time) {
  const calendar::Date date = calendar::date_of(calendar::day_number(time));
  return ((date.year - kEpochYear) * 12) + date.month - 1;
}

}  // namespace

Length parse_length(std::string_view text) {
  static constexpr std::array<std::pair<std::string_view, Length>, 7> kPeriods{
      {{"minute", {std::chrono::minutes{1}}},
       {"hour", {kHour}},
       {"day", {kDay}},
       {"week", {kWeek}},
       {"month", {.months = 1}},
       {"quarter", {.months = 3}},
       {"year", {.months = 12}}}};
  for (const auto& [name, length] : kPeriods) {
    if (text == name) return length;
  }
  if (to_lower(text).find("mo") != std::string::npos || text.ends_with('M')) {
    throw UsageError{"a calendar period is written month, quarter or year, not '" + excerpt(text) + "'"};
  }
  const Duration duration = parse_duration(text);
  if (duration == Duration{}) throw UsageError{"must be more than 0"};
  require_whole_milliseconds(duration);
  return {duration};
}

void require_whole_milliseconds(Duration duration) {
  if (!is_multiple(duration, std::chrono::milliseconds{1})) {
    throw UsageError{"must be a whole number of milliseconds: " + format_duration(duration)};
  }
}

Grid::Grid(Length length, Duration offset, calendar::Zone zone)
    : length_(length),
      origin_(length.months == 0 && is_multiple(length.duration, kWeek) ? offset + kMondayBeforeEpoch
                                                                        : offset),
      zone_(zone),
      ignores_whole_hours_(length.months == 0 && is_multiple(kHour, length.duration)) {}

Grid Grid::subdivided(Length step) const {
  Grid steps{step, {}, zone_};
  steps.origin_ = origin_;
  return steps;
}

Duration Grid::offset_at(EventTime time) const {
  const Duration offset = zone_.offset_at(std::clamp(time, kFirstTime, kLastTime));
  return ignores_whole_hours_ ? Duration{floor_mod(offset.count(), kHour.count())} : offset;
}

EventTime Grid::first_showing(LocalTime shown) const {
  // No zone is a day away from UTC, or changes its offset twice in two days.
  const EventTime as_utc{shown.time_since_epoch()};
  const Duration before = offset_at(as_utc - kDay);
  const Duration after = offset_at(as_utc + kDay);
  if (before == after || offset_at(as_utc - before) == before) return as_utc - before;
  if (offset_at(as_utc - after) == after) return as_utc - after;
  // The clock jumped over it, somewhere between these two.
  EventTime early = as_utc - after;
  EventTime late = as_utc - before;
  while (late - early > Duration{1}) {
    const EventTime middle = early + ((late - early) / 2);
    (offset_at(middle) == before ? early : late) = middle;
  }
  return late;
}

EventTime Grid::boundary(std::int64_t number, Duration later) const {
  const LocalTime start =
      length_.months == 0 ? LocalTime{number * length_.duration} : start_of_month(number * length_.months);
  return first_showing(start + origin_ + later);
}

std::int64_t Grid::last_reached(EventTime time, Duration later) const {
  const auto number_shown = [&](Duration offset) {
    const LocalTime shown{time.time_since_epoch() + offset - origin_ - later};
    if (length_.months > 0) return floor_div(months_since_epoch(shown), length_.months);
    return static_cast<std::int64_t>(floor_div(shown.time_since_epoch().count(), length_.duration.count()));
  };
  // If the clock was set back lately, it has shown later times than it does now.
  const Duration offset = offset_at(time);
  const Duration earlier_offset = offset_at(time - kDay);
  std::int64_t reached = number_shown(offset);
  for (std::int64_t most = earlier_offset > offset ? number_shown(earlier_offset) : reached;
       reached < most;) {
    const std::int64_t middle = most - ((most - reached) / 2);
    if (boundary(middle, later) <= time) {
      reached = middle;
    } else {
      most = middle - 1;
    }
  }
  return reached;
}

}  // namespace ep::window
