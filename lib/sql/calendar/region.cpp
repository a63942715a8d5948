// The date library reads a zone file's list of transitions, but not the rule on its last line, which says how
// they go on: after 2037 in some systems' files, and already today in others'. So we follow that rule here.
#include "sql/calendar/region.hpp"

#include <date/tz.h>

#include <algorithm>
#include <fstream>
#include <iterator>
#include <map>
#include <mutex>

#include "sql/calendar/scanner.hpp"

namespace ep::calendar {
namespace {

using std::chrono::seconds;

constexpr std::string_view kDirectory = "/usr/share/zoneinfo/";
constexpr int kCycleYears = 400;
constexpr std::int64_t kCycleSeconds = 146'097 * kSecondsPerDay;

// "2", "-1" or "2:30:00".
seconds read_hours(Scanner& in) {
  const int sign = in.sign();
  int total = 0;
  for (const int unit : {3600, 60, 1}) {
    int part = 0;
    if (unit == 3600 || in.accept(':')) in.number(part, 1, 3);
    total += part * unit;
  }
  return seconds{sign * total};
}

std::string read_abbreviation(Scanner& in) {
  if (!in.accept('<')) return std::string{in.take_while(is_letter)};
  const std::string_view name = in.take_while([](char c) { return c != '>'; });
  in.accept('>');
  return std::string{name};
}

// ",M3.5.0/2" is at 02:00 on the fifth or last Sunday of March.
struct YearlyChange {
  int month = 0;
  int week = 0;
  int weekday = 0;
  seconds time = std::chrono::hours{2};

  bool read(Scanner& in) {
    if (!in.accept(",M") || !in.number(month, 1, 2) || !in.accept('.') || !in.number(week, 1, 1) ||
        !in.accept('.') || !in.number(weekday, 1, 1)) {
      return false;
    }
    if (in.accept('/')) time = read_hours(in);
    return month >= 1 && month <= 12;
  }

  std::int64_t second_in(int year, seconds offset_before) const {
    const std::int64_t first = day_number(Date{year, month, 1});
    int days = floor_mod(weekday - iso_weekday(first), 7) + (7 * (week - 1));
    if (days >= days_in_month(year, month)) days -= 7;
    return ((first + days) * kSecondsPerDay) + (time - offset_before).count();
  }
};

// Follows a rule such as "CET-1CEST,M3.5.0,M10.5.0/3". One without yearly changes adds nothing.
void extend(std::vector<Period>& periods, std::string_view rule, int first_year, int last_year) {
  Scanner in{rule};
  Period standard{.abbreviation = read_abbreviation(in)};
  standard.offset = -read_hours(in);
  Period daylight{.abbreviation = read_abbreviation(in)};
  daylight.offset = in.peek() == ',' ? standard.offset + std::chrono::hours{1} : -read_hours(in);
  YearlyChange start;
  YearlyChange end;
  if (!start.read(in) || !end.read(in)) return;

  for (int year = first_year; year <= last_year; ++year) {
    daylight.begin = start.second_in(year, standard.offset);
    standard.begin = end.second_in(year, daylight.offset);
    const bool northern = daylight.begin < standard.begin;
    for (const Period* next : {northern ? &daylight : &standard, northern ? &standard : &daylight}) {
      if (next->begin > periods.back().begin) periods.push_back(*next);
    }
  }
}

// The last line of a zone's file, or nothing if there is no such zone.
std::optional<std::string> read_rule(std::string_view name) {
  // Lower-case names, such as "localtime", are the system's own. Without a dot, none leaves the directory.
  if (name.empty() || name.front() < 'A' || name.front() > 'Z' ||
      name.find_first_of(std::string_view{".\0", 2}) != std::string_view::npos) {
    return std::nullopt;
  }
  std::ifstream file{std::string{kDirectory}.append(name), std::ios::binary};
  std::string line;
  if (!std::getline(file, line) || !line.starts_with("TZif")) return std::nullopt;
  for (std::string next; std::getline(file, next);) line = next;
  return line;
}

std::vector<Period> listed_periods(const date::time_zone& zone) {
  const date::sys_seconds end_of_time{std::chrono::floor<seconds>(kLastTime.time_since_epoch())};
  std::vector<Period> periods;
  for (date::sys_seconds time{std::chrono::floor<seconds>(kFirstTime.time_since_epoch())};
       time < end_of_time;) {
    const date::sys_info info = zone.get_info(time);
    periods.push_back({time.time_since_epoch().count(), info.offset, info.abbrev});
    time = info.end;
  }
  return periods;
}

}  // namespace

const Region* Region::find(std::string_view name) {
  static std::mutex mutex;
  static std::map<std::string, Region, std::less<>> loaded;
  const std::lock_guard lock{mutex};
  if (const auto found = loaded.find(name); found != loaded.end()) return &found->second;

  const std::optional<std::string> rule = read_rule(name);
  if (!rule) return nullptr;
  const std::string key{name};
  try {
    return &loaded.try_emplace(key, key, listed_periods(*date::locate_zone(key)), *rule).first->second;
  } catch (const std::runtime_error&) {
    return nullptr;
  }
}

std::vector<std::string> Region::all_names() {
  std::vector<std::string> names;
  if (!read_rule("Etc/UTC")) return names;
  for (const date::time_zone& zone : date::get_tzdb().zones) names.push_back(zone.name());
  return names;
}

Region::Region(std::string name, std::vector<Period> periods, std::string_view rule)
    : name_(std::move(name)), periods_(std::move(periods)) {
  const int last_listed_year = date_of(floor_div(periods_.back().begin, kSecondsPerDay)).year;
  const int cycle_year = last_listed_year + 2;
  cycle_begin_ = day_number(Date{cycle_year, 1, 1}) * kSecondsPerDay;
  extend(periods_, rule, last_listed_year, cycle_year + kCycleYears);
}

const Period& Region::period_at(std::int64_t second) const {
  if (second > cycle_begin_) second = cycle_begin_ + ((second - cycle_begin_) % kCycleSeconds);
  const auto next =
      std::upper_bound(periods_.begin() + 1, periods_.end(), second,
                       [](std::int64_t time, const Period& period) { return time < period.begin; });
  return *std::prev(next);
}

}  // namespace ep::calendar
