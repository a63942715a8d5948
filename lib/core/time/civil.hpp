// The proleptic Gregorian calendar: dates and times of day, with no zone.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "core/base/time.hpp"

namespace ep::calendar {

// What a wall clock shows. Counts from 1970-01-01T00:00 on that clock; a Zone turns it into an EventTime.
struct WallClock {};
using LocalTime = std::chrono::time_point<WallClock, Duration>;

inline constexpr std::int64_t kNanosPerMilli = 1'000'000;
inline constexpr std::int64_t kNanosPerSecond = 1'000'000'000;
inline constexpr std::int64_t kSecondsPerDay = 86'400;
inline constexpr std::int64_t kNanosPerDay = kSecondsPerDay * kNanosPerSecond;
inline constexpr int kFirstYear = 1;
inline constexpr int kLastYear = 9999;

inline constexpr std::array<std::string_view, 12> kMonthNames{
    "January", "February", "March",     "April",   "May",      "June",
    "July",    "August",   "September", "October", "November", "December"};
inline constexpr std::array<std::string_view, 7> kWeekdayNames{"Monday", "Tuesday",  "Wednesday", "Thursday",
                                                               "Friday", "Saturday", "Sunday"};

// Both round towards minus infinity. `divisor` is positive.
template <typename Integer>
constexpr Integer floor_div(Integer number, std::type_identity_t<Integer> divisor) {
  return (number / divisor) - (number % divisor < 0 ? 1 : 0);
}
template <typename Integer>
constexpr Integer floor_mod(Integer number, std::type_identity_t<Integer> divisor) {
  return (number % divisor) + (number % divisor < 0 ? divisor : 0);
}

// The nanoseconds in one unit of the last digit, in a fraction of `digits` digits. `digits` is 0 to 9.
constexpr int nanos_per_digit(int digits) {
  int nanos = 1;
  for (; digits < 9; ++digits) nanos *= 10;
  return nanos;
}

struct Date {
  int year = 1970;
  int month = 1;  // 1 to 12.
  int day = 1;

  bool operator==(const Date&) const = default;
};

struct DateTime {
  Date date;
  int hour = 0;
  int minute = 0;
  int second = 0;
  int nanosecond = 0;
};

int days_in_month(int year, int month);

// Whether it exists, in the years 0001 to 9999.
bool is_valid(Date date);
bool is_valid(const DateTime& fields);

// Whether an EventTime or a LocalTime lies in the years 0001 to 9999.
template <typename Clock>
constexpr bool is_in_range(std::chrono::time_point<Clock, Duration> time) {
  return time.time_since_epoch() >= kFirstTime.time_since_epoch() &&
         time.time_since_epoch() <= kLastTime.time_since_epoch();
}

// A day's number counts from 1970-01-01. A day past the end of its month carries over into the next.
std::int64_t day_number(Date date);
Date date_of(std::int64_t day);

std::int64_t day_number(LocalTime time);
constexpr LocalTime midnight(std::int64_t day) { return LocalTime{Duration{Int128{day} * kNanosPerDay}}; }
Duration time_of_day(LocalTime time);

LocalTime to_local_time(const DateTime& fields);
DateTime to_fields(LocalTime time);

// 1 for Monday to 7 for Sunday.
int iso_weekday(std::int64_t day);
// 1 for the first of January.
int day_of_year(std::int64_t day);

// How weeks are numbered: the ISO weekday on which they start, and the fewest days of week 1 in its year.
struct WeekRule {
  int first_weekday;
  int minimal_days;
};
inline constexpr WeekRule kIsoWeeks{1, 4};
inline constexpr WeekRule kAmericanWeeks{7, 1};

struct Week {
  int year;
  int number;
};
Week week_of(std::int64_t day, WeekRule rule);
// The first day of the week that `day` lies in.
std::int64_t week_start(std::int64_t day, WeekRule rule);
// The day on which week 1 of `year` starts.
std::int64_t first_week_start(int year, WeekRule rule);

// A day that the new month lacks becomes its last. Throws RecordError outside the years 0001 to 9999.
Date add_months(Date date, std::int64_t months);
LocalTime add_months(LocalTime time, std::int64_t months);

}  // namespace ep::calendar
