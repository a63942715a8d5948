// The units of time that intervals, EXTRACT, FLOOR and similar functions take.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "core/time/civil.hpp"
#include "sql/compiler/lexer.hpp"
#include "sql/value/type.hpp"

namespace ep::sql {

enum class TimeField {
  kMillennium,
  kCentury,
  kDecade,
  kQuarter,
  kYear,
  kMonth,
  kWeek,
  kDay,
  kHour,
  kMinute,
  kSecond,
  kMillisecond,
  kMicrosecond,
  kNanosecond,
  kIsoYear,
  kDayOfYear,
  kDayOfWeek,
  kIsoDayOfWeek,
  kEpoch,
};

// A unit is so many months or so many nanoseconds long. One that is neither can only be extracted.
struct TimeUnit {
  std::string_view name;
  TimeField field;
  int months = 0;
  std::int64_t nanos = 0;
  std::int64_t cycle = 0;  // How many make the next larger unit, up to a day.
  char separator = 0;      // What stands before this field in an interval such as '1 02:03'.

  // In months or in nanoseconds.
  std::int64_t length() const { return months + nanos; }
  Type interval_type() const { return months > 0 ? Type::kMonthInterval : Type::kTimeInterval; }
};

// In the order of TimeField.
inline constexpr std::array<TimeUnit, 19> kTimeUnits{{
    {"MILLENNIUM", TimeField::kMillennium, 12'000},
    {"CENTURY", TimeField::kCentury, 1200},
    {"DECADE", TimeField::kDecade, 120},
    {"QUARTER", TimeField::kQuarter, 3},
    {"YEAR", TimeField::kYear, 12},
    {"MONTH", TimeField::kMonth, 1, 0, 0, '-'},
    {"WEEK", TimeField::kWeek, 0, 7 * calendar::kNanosPerDay},
    {"DAY", TimeField::kDay, 0, calendar::kNanosPerDay},
    {"HOUR", TimeField::kHour, 0, 3600 * calendar::kNanosPerSecond, 24, ' '},
    {"MINUTE", TimeField::kMinute, 0, 60 * calendar::kNanosPerSecond, 60, ':'},
    {"SECOND", TimeField::kSecond, 0, calendar::kNanosPerSecond, 60, ':'},
    {"MILLISECOND", TimeField::kMillisecond, 0, 1'000'000, 1000},
    {"MICROSECOND", TimeField::kMicrosecond, 0, 1000, 1'000'000},
    {"NANOSECOND", TimeField::kNanosecond, 0, 1, calendar::kNanosPerSecond},
    {"ISOYEAR", TimeField::kIsoYear},
    {"DOY", TimeField::kDayOfYear},
    {"DOW", TimeField::kDayOfWeek},
    {"ISODOW", TimeField::kIsoDayOfWeek},
    {"EPOCH", TimeField::kEpoch},
}};

// Finds a unit by any of its spellings: "days", "SQL_TSI_DAY". Null if there is none.
const TimeUnit* find_unit(std::string_view spelling);

const TimeUnit& expect_unit(Tokens& tokens);

// Takes "DAY" or "DAY(3) TO SECOND", and gives the units from the first to the last.
std::span<const TimeUnit> expect_interval_units(Tokens& tokens);

}  // namespace ep::sql
