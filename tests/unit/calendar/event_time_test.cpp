#include <string>
#include <vector>

#include "core/base/error.hpp"
#include "sql/calendar/epoch_number.hpp"
#include "sql/calendar/event_time_reader.hpp"
#include "support/catch.hpp"

namespace ep::calendar {
namespace {

using Cases = std::vector<std::pair<std::string, std::string>>;

// The time in UTC, or the message. The expected text is a part of it.
void check(EventTimeReader reader, const Cases& cases) {
  for (const auto& [text, expected] : cases) {
    std::string result;
    const bool readable = reader.can_read(text);
    try {
      result = format_rfc3339(reader.read(text));
    } catch (const RecordError& error) {
      result = error.what();
    }
    INFO(text);
    CHECK_THAT(result, test::contains(expected));
    CHECK(readable == result.ends_with('Z'));
  }
}

TEST_CASE("every spelling of one instant reads alike") {
  Cases cases;
  for (const char* text : {"2024-02-20T19:11:00Z",
                           "2024-02-20t19:11:00z",
                           "2024-02-20T19:11",
                           " 2024-2-20 19:11:00 ",
                           "2024-02-20 19:11:00 UTC",
                           "2024-02-20 19:11UTC",
                           "2024-02-21T00:11:00+05",
                           "2024-02-21T00:41+0530",
                           "2024-02-21 00:41:00 +05:30",
                           "2024-02-20 19:11:00,000",
                           "2024-02-20T20:11+01:00[Europe/Paris]",
                           "2024-02-20 14:11:00 America/New_York",
                           "20240220T191100Z",
                           "20240220T201100.000+0100",
                           "2024/02/20 19:11:00",
                           "2024.02.20 7:11 PM",
                           "2024-Feb-20 19:11:00",
                           "20/02/2024 19:11",
                           "02/20/2024 07:11:00 pm",
                           "Tue, 20 Feb 2024 19:11:00 GMT",
                           "20 Feb 2024 11:11 -0800 (PST)",
                           "Tue, 20 Feb 24 14:11:00 EST",
                           "Tuesday, 20-Feb-24 19:11:00 GMT",
                           "[20/Feb/2024:11:11:00 -0800]",
                           "Tue Feb 20 19:11:00 2024",
                           "Tue Feb 20 20:11:00 CET 2024",
                           "Tue Feb 20 19:11:00 +0000 2024",
                           "Tue 20 Feb 2024 07:11:00 PM UTC",
                           "2024-02-20 20:11:00 +0100 CET m=+0.000012",
                           "2024-02-20 22:11:00 +0300 +03",
                           "Tue Feb 20 2024 20:11:00 GMT+0100 (Central European Standard Time)",
                           "February 20th, 2024 at 7:11 PM",
                           "Feb 20, 2024, 7:11:00\u202FPM",
                           "1708456260",
                           "1708456260000",
                           "1708456260000000",
                           "1708456260000000000",
                           "1.70845626E12",
                           "170845626e1"}) {
    cases.emplace_back(text, "2024-02-20T19:11:00.000Z");
  }
  check(EventTimeReader{}, cases);
}

TEST_CASE("times are exact from the first year to the last") {
  check(EventTimeReader{}, {{"0001-01-01", "0001-01-01T00:00:00.000Z"},
                            {"9999-12-31 23:59:59.9999999999", "9999-12-31T23:59:59.999999999Z"},
                            {"2016-12-31T23:59:60Z", "2017-01-01T00:00:00.000Z"},
                            {"2024-02-29T24:00:00", "2024-03-01T00:00:00.000Z"},
                            {"Jan 1, 2024 12:05 AM", "2024-01-01T00:05:00.000Z"},
                            {"03/03/2025", "2025-03-03T00:00:00.000Z"},
                            {"1708456301.123456789", "2024-02-20T19:11:41.123456789Z"},
                            {"1708456301123.456", "2024-02-20T19:11:41.123456Z"},
                            {"0", "1970-01-01T00:00:00.000Z"},
                            {"25e-3", "1970-01-01T00:00:00.025Z"},
                            {"-86400.5", "1969-12-30T23:59:59.500Z"},
                            {"99999999999", "5138-11-16T09:46:39.000Z"},
                            {"100000000000", "1973-03-03T09:46:40.000Z"}});
}

TEST_CASE("an unreadable time gets its cause") {
  check(EventTimeReader{},
        {{"03/04/2025", "\"03/04/2025\" can be read in more than one way; give --time-format"},
         {"03/04/25 10:00", "--time-format"},
         {"2023-02-29", "does not exist"},
         {"2024-02-20 25:00:00", "does not exist"},
         {"Feb 20 19:11:41", "give --year"},
         {"Tue Feb 20 19:11:41 IST 2024", "--zone"},
         {"1e400", "outside the years"},
         {"9999-12-31T23:00:00-05:00", "outside the years"},
         {"2024-02-20T19:11:41Z and more", "any known spelling"},
         {"", "any known spelling"}});
}

TEST_CASE("an epoch number that spells a date is doubted, with the format that reads it as one") {
  for (const auto& [text, format] : Cases{{"20260101", "yyyyMMdd"},
                                          {"199912312359", "yyyyMMddHHmm"},
                                          {"20260101090000", "yyyyMMddHHmmss"},
                                          {"20260101090000123", "yyyyMMddHHmmssSSS"}}) {
    CHECK(doubt_about_epoch_number(text).value_or("").ends_with("give --time-format " + format));
  }
  for (const char* text : {"20260230", "20260101250000", "2026010109", "2026010109000", "17080101",
                           "20260101.5", "2026-01-01", "20", ""}) {
    INFO(text);
    CHECK_FALSE(doubt_about_epoch_number(text));
  }
}

TEST_CASE("the zone applies to times that name none") {
  check(EventTimeReader{{.zone = Zone::named("America/New_York")}},
        {{"2024-07-04 12:00", "2024-07-04T16:00:00.000Z"},
         {"2024-07-04T12:00:00Z", "2024-07-04T12:00:00.000Z"},
         {"2024-03-10 02:30:00", "2024-03-10T07:30:00.000Z"},
         {"2024-11-03 01:30:00", "2024-11-03T05:30:00.000Z"},
         {"Sun Nov 03 01:30:00 EST 2024", "2024-11-03T06:30:00.000Z"},
         {"0", "1970-01-01T00:00:00.000Z"}});
  check(EventTimeReader{{.zone = Zone::named("Asia/Shanghai")}},
        {{"Tue Feb 20 08:00:00 CST 2024", "2024-02-20T00:00:00.000Z"}});
}

TEST_CASE("a format settles the unit or the pattern") {
  check(EventTimeReader{{.format = "millis"}},
        {{"1500", "1970-01-01T00:00:01.500Z"}, {"2024-02-20T19:11:41Z", "is not a number"}});
  check(EventTimeReader{{.format = "seconds"}}, {{"1708456301987", "outside the years"}});
  check(EventTimeReader{{.format = "dd/MM/yyyy[ HH:mm[ XXX]]"}},
        {{"03/04/2025", "2025-04-03T00:00:00.000Z"},
         {"03/04/2025 10:00 +02:00", "2025-04-03T08:00:00.000Z"},
         {"30/02/2025", "in the format"}});
  check(EventTimeReader{{.format = "yyyyMMddHHmmssSSS"}},
        {{"20240220191141123", "2024-02-20T19:11:41.123Z"}});
  check(EventTimeReader{{.format = "dd-MMM-yy"}}, {{"20-FEB-24", "2024-02-20T00:00:00.000Z"}});
  for (const char* format :
       {"%Y-%m-%d", "YYYY-MM-dd", "yyyy-MM-DD", "yyyy hh:mm", "MMM d", "yyyy-MM-ddTHH", "iso"}) {
    CHECK_THROWS_AS(EventTimeReader{{.format = format}}, UsageError);
  }
}

TEST_CASE("times without a year move on to the next in January") {
  const Cases cases{{"Dec 31 23:59:58", "2023-12-31T"}, {"Jan  1 00:00:01", "2024-01-01T"},
                    {"Dec 31 23:59:59", "2023-12-31T"}, {"Feb 29 12:00:00", "2024-02-29T"},
                    {"Jan 20 12:00:00", "2024-01-20T"}, {"Nov  5 12:00:00", "2024-11-05T"}};
  check(EventTimeReader{{.year = 2023}}, cases);
  check(EventTimeReader{{.format = "MMM ppd HH:mm:ss", .year = 2023}}, cases);
  check(EventTimeReader{{.year = 2023}}, {{"Feb 29 12:00:00", "does not exist"}});
}

TEST_CASE("a restored reader knows which year it had reached") {
  EventTimeReader before{{.year = 2023}};
  before.read("Dec 31 23:59:58");
  StateWriter saved;
  before.save(saved);

  EventTimeReader after{{.year = 2023}};
  StateReader in{saved.bytes()};
  after.restore(in);
  CHECK(after.depends_on_order());
  check(after, {{"Jan  1 00:00:01", "2024-01-01T"}});
}

TEST_CASE("ordinary strings do not look like timestamps") {
  const EventTimeReader reader;
  for (const char* text : {"2024-02-20", "03/04/2025", "Feb 20 19:11:41", "2024-02-20T19:11:41Z"}) {
    CHECK(reader.looks_like_timestamp(text));
  }
  for (const char* text :
       {"1708456301", "20240220", "3.14.2", "1.2.10", "10.0.0.1", "May", "March 5", "19:11:41", "1234-56-78",
        "2024-02-20 19:11:41 ERROR timeout", "2024-02-20 19:11:41 started", ""}) {
    INFO(text);
    CHECK_FALSE(reader.looks_like_timestamp(text));
  }
}

std::int64_t minutes_ahead(std::string_view zone, std::string_view time) {
  return Zone::named(zone).offset_at(EventTimeReader{}.read(time)).count() / 60;
}

TEST_CASE("daylight saving goes on after the last listed transition") {
  CHECK(minutes_ahead("America/New_York", "2038-03-14 06:59:59") == -300);
  CHECK(minutes_ahead("America/New_York", "2038-03-14 07:00:00") == -240);
  CHECK(minutes_ahead("Europe/London", "2100-10-31 00:59:59") == 60);
  CHECK(minutes_ahead("Europe/London", "2100-10-31 01:00:00") == 0);
  CHECK(minutes_ahead("Australia/Lord_Howe", "9999-01-15") == 660);
  CHECK(minutes_ahead("Australia/Lord_Howe", "9999-07-15") == 630);
  CHECK(minutes_ahead("Asia/Tokyo", "5000-07-15") == 540);
}

TEST_CASE("zones are named as in Java") {
  CHECK(minutes_ahead("PST", "2024-07-04") == -420);
  CHECK(minutes_ahead("EST", "2024-07-04") == -300);
  CHECK(minutes_ahead("GMT+5", "2024-07-04") == 300);
  CHECK(minutes_ahead("Etc/GMT+5", "2024-07-04") == -300);
  CHECK(minutes_ahead("UTC-03:30", "2024-07-04") == -210);
  for (const char* name : {"", "localtime", "Europe", "Etc/../UTC", "+19", "GMT+"}) {
    CHECK_FALSE(Zone::find(name));
  }
  CHECK_THROWS_WITH(Zone::named("Europe/Londn"), test::contains("did you mean Europe/London?"));
  CHECK_THROWS_WITH(Zone::from_option("tokyo"),
                    test::contains("--zone: unknown time zone 'tokyo'; did you mean Asia/Tokyo?"));
}

}  // namespace
}  // namespace ep::calendar
