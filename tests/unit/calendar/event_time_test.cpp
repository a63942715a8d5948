#include <string>
#include <vector>

#include "core/base/error.hpp"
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
    CHECK(readable != result.starts_with('"'));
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
                           "202402201911",
                           "20240220191100",
                           "20240220191100000",
                           "20240220191100.0Z",
                           "20240220201100+0100",
                           "/Date(1708456260000)/",
                           "/Date(1708456260000-0800)/",
                           R"({"seconds":1708456260})",
                           R"({"nanos":0, "seconds":"1708456260"})",
                           R"({"epochSecond":1708456260,"nanoOfSecond":0})",
                           R"({"$date":1708456260000})",
                           R"({"$date":"2024-02-20T19:11:00Z"})",
                           R"({"$date":{"$numberLong":"1708456260000"}})",
                           R"({"$timestamp":{"t":1708456260,"i":7}})",
                           "[2024,2,20,19,11]",
                           "[ 2024, 2, 20, 19, 11, 0, 0 ]",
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

TEST_CASE("digits that spell a date are that date") {
  check(EventTimeReader{}, {{"20260101", "2026-01-01T00:00:00.000Z"},
                            {"199912312359", "1999-12-31T23:59:00.000Z"},
                            {"20260101090000123", "2026-01-01T09:00:00.123Z"},
                            {"20260230", "does not exist"},
                            {"20260101250000", "does not exist"},
                            {"19999999", "1970-08-20T11:33:19.000Z"},
                            {"2026010109", "2034-03-15T"},
                            {"2026010109000", "2034-03-15T"},
                            {"20260101.5", "1970-08-23T11:48:21.500Z"}});
  check(EventTimeReader{{.format = "seconds"}}, {{"20260101", "1970-08-23T11:48:21.000Z"}});
}

TEST_CASE("seventeen or eighteen digits need their unit") {
  check(EventTimeReader{}, {{"13380000000000000", "webkit gives 2024-12-30T02:40:00.000Z"},
                            {"13380000000000000", "micros gives 2393-12-30T02:40:00.000Z"}});
  check(EventTimeReader{{.format = "webkit"}}, {{"13380000000000001", "2024-12-30T02:40:00.000001Z"}});
  check(EventTimeReader{},
        {{"131883575587910000",
          "filetime gives 2018-12-04T00:39:18.791Z, --time-format ticks gives 0418-12-04T00:39:18.791Z, "
          "--time-format nanos gives 1974-03-07T"},
         {"6.390804240712e17", "ticks gives 2026-03-02T10:00:07.120Z"}});
  check(EventTimeReader{{.format = "filetime"}},
        {{"131883575587910001", "2018-12-04T00:39:18.791000100Z"}, {"0", "1601-01-01T00:00:00.000Z"}});
  check(EventTimeReader{{.format = "ticks"}}, {{"639080424071230000", "2026-03-02T10:00:07.123Z"}});
  check(EventTimeReader{{.format = "nanos"}}, {{"131883575587910000", "1974-03-07T"}});
}

TEST_CASE("an object or an array is a time only in a known form") {
  check(EventTimeReader{{.zone = Zone::named("+01:00")}},
        {{R"({"seconds":-1,"nanos":5})", "1969-12-31T23:59:59.000000005Z"},
         {"[2026,3,2]", "2026-03-01T23:00:00.000Z"},
         {"[2026,3,2,10,0,7,123000000]", "2026-03-02T09:00:07.123Z"},
         {"[2026,2,30]", "does not exist"},
         {R"({"seconds":999999999999})", "outside the years"}});
  for (const char* text : {"{}", "[]", "[1,2,3]", "[2026,3,2,10]", "[2026,3,2,1,1,1,1,1]", R"({"nanos":1})",
                           R"({"seconds":5,"minutes":1})", R"({"seconds":1,"nanos":1000000000})",
                           R"({"$date":null})", R"({"seconds":})"}) {
    check(EventTimeReader{}, {{text, "any known spelling"}});
  }
}

TEST_CASE("a date that can be read only one way settles the order of day and month") {
  check(EventTimeReader{}, {{"02.04.2026 09:00", "'dd.MM.yyyy HH:mm' or 'MM.dd.yyyy HH:mm'"},
                            {"13.03.2026 08:05", "2026-03-13T08:05"},
                            {"02.04.2026 09:00", "2026-04-02T09:00"}});
  check(EventTimeReader{}, {{"2/4/2026 9:00:01 PM", "'d/M/yyyy h:mm:ss a' or 'M/d/yyyy h:mm:ss a'"},
                            {"3/13/2026", "2026-03-13T"},
                            {"2/4/2026", "2026-02-04T"},
                            {"14/3/2026", "2026-03-14T"},
                            {"2/4/2026", "more than one way"}});

  EventTimeReader reader;
  CHECK(reader.needs_date_order("02/04/2026"));
  CHECK_FALSE(reader.learn_date_order("03/04/2026"));
  CHECK_FALSE(reader.learn_date_order("31/04/2026"));
  CHECK(reader.learn_date_order("30/04/2026"));
  reader.rewind();
  check(reader, {{"02/04/2026", "2026-04-02T"}});
}

TEST_CASE("an abbreviation with several meanings needs the zone") {
  const auto check_both = [](const char* zone, const std::string& abbreviation, const char* expected) {
    const Cases cases{{"2026-07-02 10:00 " + abbreviation, expected}};
    check(EventTimeReader{{.zone = Zone::named(zone)}}, cases);
    check(EventTimeReader{{.format = "yyyy-MM-dd HH:mm z", .zone = Zone::named(zone)}}, cases);
  };
  for (const char* abbreviation : {"CST", "CDT", "IST", "WIB"}) {
    check_both("UTC", abbreviation, "--zone");
    check_both("America/New_York", abbreviation, "--zone");
  }
  check_both("Asia/Shanghai", "CST", "T02:00");
  check_both("+08:00", "CST", "T02:00");
  check_both("America/Chicago", "CST", "T16:00");
  check_both("America/Chicago", "CDT", "T15:00");
  check_both("Asia/Kolkata", "IST", "T04:30");
  check_both("Europe/Dublin", "IST", "T09:00");
  check_both("Asia/Jakarta", "WIB", "T03:00");
  check_both("Asia/Manila", "PST", "T02:00");
  check_both("Asia/Tokyo", "CEST", "T08:00");
  CHECK_THROWS_WITH(Zone::from_option("BST"), test::contains("several meanings"));
}

TEST_CASE("in the hour that the clocks repeat, a time is the one nearest to the time before") {
  const Cases cases{
      {"2026-10-25 02:10", "T00:10"}, {"2026-10-25 02:05", "T00:05"}, {"2026-10-25 02:55", "T00:55"},
      {"2026-10-25 02:01", "T01:01"}, {"2026-10-25 02:59", "T00:59"}, {"2026-10-25 02:20", "T01:20"},
      {"2026-10-25 02:45", "T01:45"}, {"2026-10-25 03:00", "T02:00"}, {"2026-10-25 02:58", "T01:58"}};
  check(EventTimeReader{{.zone = Zone::named("Europe/Berlin")}}, cases);
  check(EventTimeReader{{.format = "yyyy-MM-dd HH:mm", .zone = Zone::named("Europe/Berlin")}}, cases);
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
  for (const char* format : {"%Y-%m-%d", "YYYY-MM-dd", "yyyy-MM-DD", "yyyy hh:mm", "MMM d", "yyyy-MM-ddTHH",
                             "iso", "dd/mm/yyyy", "yyyy-MM-dd HH:mm:SS", "yyyy-MM-dd HH:MM:ss"}) {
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

TEST_CASE("a line from a clock that was not set moves no other into the next year") {
  check(EventTimeReader{{.year = 2025}}, {{"Aug  5 10:00:00", "2025-08-05T"},
                                          {"Jan  1 00:00:09", "had not been set"},
                                          {"Dec 31 19:00:09", "had not been set"},
                                          {"Aug  5 10:00:30", "2025-08-05T"}});
}

TEST_CASE("times without a year may run backwards through New Year") {
  EventTimeReader reader{{.year = 2026}};
  const EventTime first = reader.read("Jan  2 10:00:00");
  const TimePattern syslog{"MMM ppd HH:mm:ss"};
  for (int days = 10; days < 330; days += 10) {
    const EventTime time = first - std::chrono::days{days};
    Buffer text;
    syslog.format(text, time, Zone{});
    CHECK(reader.read(text.view()) == time);
  }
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

TEST_CASE("a restored reader knows the time before and the order of day and month") {
  const TimeSettings berlin{.zone = Zone::named("Europe/Berlin")};
  EventTimeReader before{berlin};
  before.read("25.10.2026 02:55");
  StateWriter saved;
  before.save(saved);

  EventTimeReader after{berlin};
  StateReader in{saved.bytes()};
  after.restore(in);
  check(after, {{"25.10.2026 02:05", "T01:05"}, {"01.11.2026 12:00", "2026-11-01T"}});
}

TEST_CASE("ordinary strings do not look like timestamps") {
  const EventTimeReader reader;
  for (const char* text : {"2024-02-20", "03/04/2025", "Feb 20 19:11:41", "2024-02-20T19:11:41Z",
                           "13.03.2026", "/Date(0)/", R"({"seconds":1708456260})", "[2024,2,20,19,11]"}) {
    CHECK(reader.looks_like_timestamp(text));
  }
  for (const char* text : {"1708456301", "20240220", "3.14.2", "1.2.10", "10.0.0.1", "May", "March 5",
                           "19:11:41", "1234-56-78", "2024-02-20 19:11:41 ERROR timeout", "20240220191141",
                           "2024-02-20 19:11:41 started", "", R"({"seconds":30,"nanos":0})", "[2024,2,20]"}) {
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
