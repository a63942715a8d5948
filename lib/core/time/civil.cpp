#include "core/time/civil.hpp"

#include <algorithm>

#include "core/base/error.hpp"

namespace ep::calendar {
namespace {

std::chrono::year_month_day to_chrono(Date date) {
  return {std::chrono::year{date.year}, std::chrono::month{static_cast<unsigned>(date.month)},
          std::chrono::day{static_cast<unsigned>(date.day)}};
}

}  // namespace

int days_in_month(int year, int month) {
  constexpr std::array kDays{31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
  return month == 2 && std::chrono::year{year}.is_leap() ? 29 : kDays.at(static_cast<std::size_t>(month - 1));
}

bool is_valid(Date date) {
  return date.year >= kFirstYear && date.year <= kLastYear && date.month >= 1 && date.month <= 12 &&
         date.day >= 1 && date.day <= days_in_month(date.year, date.month);
}

bool is_valid(const DateTime& fields) {
  const auto below = [](int number, std::int64_t limit) { return number >= 0 && number < limit; };
  return is_valid(fields.date) && below(fields.hour, 24) && below(fields.minute, 60) &&
         below(fields.second, 60) && below(fields.nanosecond, kNanosPerSecond);
}

std::int64_t day_number(Date date) {
  return std::chrono::sys_days{to_chrono({date.year, date.month, 1})}.time_since_epoch().count() + date.day -
         1;
}

Date date_of(std::int64_t day) {
  const std::chrono::year_month_day date{std::chrono::sys_days{std::chrono::days{day}}};
  return {int{date.year()}, static_cast<int>(unsigned{date.month()}), static_cast<int>(unsigned{date.day()})};
}

std::int64_t day_number(LocalTime time) {
  return static_cast<std::int64_t>(floor_div(time.time_since_epoch().count(), kNanosPerDay));
}

Duration time_of_day(LocalTime time) { return time - midnight(day_number(time)); }

LocalTime to_local_time(const DateTime& fields) {
  const std::int64_t seconds = (((std::int64_t{fields.hour} * 60) + fields.minute) * 60) + fields.second;
  return midnight(day_number(fields.date)) +
         Duration{(Int128{seconds} * kNanosPerSecond) + fields.nanosecond};
}

DateTime to_fields(LocalTime time) {
  const std::int64_t day = day_number(time);
  const auto nanos = static_cast<std::int64_t>((time - midnight(day)).count());
  const auto seconds = static_cast<int>(nanos / kNanosPerSecond);
  return {date_of(day), seconds / 3600, seconds / 60 % 60, seconds % 60,
          static_cast<int>(nanos % kNanosPerSecond)};
}

int iso_weekday(std::int64_t day) { return static_cast<int>(floor_mod(day + 3, 7)) + 1; }

int day_of_year(std::int64_t day) {
  return static_cast<int>(day - day_number(Date{date_of(day).year, 1, 1})) + 1;
}

std::int64_t week_start(std::int64_t day, WeekRule rule) {
  return day - floor_mod(iso_weekday(day) - rule.first_weekday, 7);
}

std::int64_t first_week_start(int year, WeekRule rule) {
  return week_start(day_number(Date{year, 1, rule.minimal_days}), rule);
}

Week week_of(std::int64_t day, WeekRule rule) {
  int year = date_of(day).year + 1;
  while (first_week_start(year, rule) > day) --year;
  return {year, static_cast<int>((day - first_week_start(year, rule)) / 7) + 1};
}

Date add_months(Date date, std::int64_t months) {
  const Int128 total = (Int128{date.year} * 12) + (date.month - 1) + months;
  if (total < kFirstYear * 12 || total >= (kLastYear + 1) * 12) {
    throw RecordError{"the result is outside the years 0001 to 9999"};
  }
  const int year = static_cast<int>(total) / 12;
  const int month = (static_cast<int>(total) % 12) + 1;
  return {year, month, std::min(date.day, days_in_month(year, month))};
}

LocalTime add_months(LocalTime time, std::int64_t months) {
  return midnight(day_number(add_months(date_of(day_number(time)), months))) + time_of_day(time);
}

}  // namespace ep::calendar
