#include <fmt/format.h>

#include "core/time/rfc3339.hpp"
#include "operators/window/schedule.hpp"
#include "support/catch.hpp"

namespace ep::test {
namespace {

using namespace std::chrono_literals;
using window::Grid;
using window::parse_length;
using window::Schedule;

EventTime utc(const std::string& minute) { return *calendar::Rfc3339Reader{}.read(minute + ":00Z"); }

Grid grid_of(std::string_view length, std::string_view zone, Duration offset = {}) {
  return {parse_length(length), offset, calendar::Zone::named(zone)};
}

std::string shown(window::Window window) {
  return fmt::format("{:.16} {}", calendar::format_rfc3339(window.start),
                     format_duration(window.end - window.start));
}

}  // namespace

TEST_CASE("tumbling windows follow the calendar and the wall clock") {
  const auto [length, zone, time, expected] =
      GENERATE(table<std::string, std::string, std::string, std::string>({
          {"1h", "UTC", "1969-12-31T23:30", "1969-12-31T23:00 1h"},
          {"1w", "UTC", "2026-03-01T23:59", "2026-02-23T00:00 7d"},
          {"month", "UTC", "2024-02-29T12:00", "2024-02-01T00:00 29d"},
          {"quarter", "UTC", "1969-05-05T00:00", "1969-04-01T00:00 91d"},
          {"year", "Asia/Tokyo", "2025-12-31T15:00", "2025-12-31T15:00 365d"},
          {"month", "Europe/London", "2026-03-31T22:59", "2026-03-01T00:00 30d23h"},
          {"1h", "Asia/Kolkata", "2026-01-01T09:00", "2026-01-01T08:30 1h"},
          {"1d", "Europe/London", "2026-03-29T12:00", "2026-03-29T00:00 23h"},
          {"1d", "Europe/London", "2026-10-25T23:30", "2026-10-24T23:00 1d1h"},
          // The clock shows 01:30 twice.
          {"1h", "Europe/London", "2026-10-25T00:30", "2026-10-25T00:00 1h"},
          {"1h", "Europe/London", "2026-10-25T01:30", "2026-10-25T01:00 1h"},
          {"2h", "Europe/Berlin", "2026-10-25T01:30", "2026-10-25T00:00 3h"},
          // Midnight is skipped, or shown twice, and a whole day is skipped.
          {"1d", "America/Havana", "2026-03-08T05:00", "2026-03-08T05:00 23h"},
          {"1d", "America/Havana", "2026-11-01T05:30", "2026-11-01T04:00 1d1h"},
          {"1d", "Pacific/Apia", "2011-12-30T10:00", "2011-12-30T10:00 1d"},
      }));
  CHECK(shown(grid_of(length, zone).window_at(utc(time))) == expected);
}

TEST_CASE("an offset shifts windows on the wall clock") {
  CHECK(shown(grid_of("1d", "Europe/London", 6h).window_at(utc("2026-03-29T04:00"))) ==
        "2026-03-28T06:00 23h");
  CHECK(shown(grid_of("month", "UTC", 14 * 24h).window_at(utc("2026-03-10T00:00"))) ==
        "2026-02-15T00:00 28d");
}

TEST_CASE("around every kind of jump, a time is placed in just the windows that contain it") {
  const auto [zone, jump] =
      GENERATE(table<std::string, std::string>({{"Europe/London", "2026-03-29T01:00"},
                                                {"Europe/London", "2026-10-25T01:00"},
                                                {"Australia/Lord_Howe", "2026-04-04T15:00"},
                                                {"Australia/Lord_Howe", "2026-10-03T15:30"},
                                                {"Antarctica/Troll", "2026-10-25T01:00"},
                                                {"Pacific/Apia", "2011-12-30T10:00"}}));
  for (Schedule schedule :
       {Schedule::tumbling(grid_of("7m", zone)), Schedule::tumbling(grid_of("1h", zone)),
        Schedule::hopping(grid_of("20m", zone), 90min), Schedule::hopping(grid_of("1h", zone), 24h),
        Schedule::hopping(grid_of("25m", zone), 10min),
        Schedule::cumulating(grid_of("1d", zone), parse_length("1h")),
        Schedule::cumulating(grid_of("1w", zone), parse_length("14h"))}) {
    for (EventTime time = utc(jump) - 26h; time < utc(jump) + 26h; time += 10min) {
      INFO(zone << " at " << calendar::format_rfc3339(time));
      const window::Placement placement = schedule.place(time);
      REQUIRE(schedule.window(placement.first).end == placement.first_end);
      for (std::int64_t number = placement.first - 2; number <= placement.last + 2; ++number) {
        REQUIRE(schedule.window(number).contains(time) ==
                (number >= placement.first && number <= placement.last));
      }
    }
  }
}

}  // namespace ep::test
