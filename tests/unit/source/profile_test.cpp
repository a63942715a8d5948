#include "connect/source/events/profile.hpp"

#include "connect/source/events/minute_cache.hpp"
#include "support/catch.hpp"

namespace ep::source {
namespace {

TEST_CASE("a candidate for --time stays open until a date tells whether the day is first") {
  TimeCandidate candidate{{}};
  candidate.add("03/04/2026", "file");
  std::vector<std::string> formats;
  for (const calendar::DatePattern& pattern : candidate.date_formats()) formats.push_back(pattern.text);
  CHECK(formats == std::vector<std::string>{"dd/MM/yyyy", "MM/dd/yyyy"});
  CHECK_THAT(candidate.problem(), test::contains("--time-format"));
  candidate.add("13/04/2026", "file");
  CHECK(candidate.date_formats().empty());
  CHECK(candidate.problem().empty());
  CHECK(candidate.count() == 2);
}

TEST_CASE("the cache of a minute gives what the reader would") {
  const calendar::EventTimeReader unused{{.zone = calendar::Zone::named("+05:30"), .year = 2026}};
  for (const std::string first : {"2026-03-02 10:00:07", "02/Mar/2026:10:00:07 +0100", "Mar  2 9:00:07,250",
                                  "2026-03-02T10:00:07.1234567891+01:00", "13.03.2026 08:05"}) {
    for (std::size_t at = 0; at < first.size(); ++at) {
      for (const char c : {'0', '5', '6', '9', ':', '.', ' '}) {
        std::string second = first;
        second[at] = c;
        INFO(second);
        calendar::EventTimeReader reader = unused;
        MinuteCache cache;
        cache.remember(first, reader.read(first), true);
        const EventTime cached = cache.find(second);
        CHECK((cached == kEndOfTime ? second != first : cached == reader.read(second)));
      }
    }
  }
}

}  // namespace
}  // namespace ep::source
