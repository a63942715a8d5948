#include "connect/source/events/line_times.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace ep::source {
namespace {

// The zones of four letters are spelled out, since POST and TEST are none.
constexpr std::string_view kClockRegex =
    R"(\d+:\d\d:\d\d([.,]\d+)?( [AP]M)?(Z| (UTC|GMT)([+-][\d:]*\d)?\b| ?[+-][01]\d(:?\d\d)?\b)"
    R"(| (([A-Z]|[CEW]E|A[CEKW]|NZ|SA)[SD]T|[CEW]ET|MSK|HKT|SGT|BRT)\b)?)";

// {} stands for the time of day and the zone.
constexpr std::array<std::string_view, 5> kSpellingRegexes{
    R"(\d{{4}}[-/.]\d\d[-/.]\d\d[T ]{})",
    R"(\d\d?[-/ ][A-Z][a-z][a-z][-/ ]\d{{4}}[: ]{})",
    R"([A-Z][a-z][a-z] +\d\d?,? (\d{{4}} )?{}( (19|20)\d\d\b)?)",
    R"(\d\d?[-/.]\d\d?[-/.]\d{{4}},? {})",
    R"(\b1\d{{9}}(\d{{3}}|\.\d+)?\b)",
};

// Logs whose times mean nothing without a pattern. The time is the first group.
struct KnownLog {
  std::string_view regex;
  std::string_view time_format;
};

constexpr std::array kKnownLogs{
    KnownLog{R"(^[IWEF](\d{4} \d\d:\d\d:\d\d\.\d{6}) )", "MMdd HH:mm:ss.SSSSSS"},      // glog and Kubernetes
    KnownLog{R"(^(\d\d-\d\d \d\d:\d\d:\d\d\.\d{3}) )", "MM-dd HH:mm:ss.SSS"},          // Android
    KnownLog{R"(^(\d\d/\d\d/\d\d \d\d:\d\d:\d\d) [A-Z]{4,5} )", "yy/MM/dd HH:mm:ss"},  // Spark and Hadoop
    KnownLog{R"(^(\d{6} \d{6}) \d+ [A-Z]{4,5} )", "yyMMdd HHmmss"},                    // HDFS
    KnownLog{R"(^(20\d{6}-\d\d:\d\d:\d\d))", "yyyyMMdd-HH:mm:ss"},                     // FIX engines
};

}  // namespace

LineTimes::LineTimes(const calendar::TimeSettings& settings) {
  const auto extraction = [](std::string_view regex, int group) {
    return fmt::format(R"(REGEXP_EXTRACT(line, "{}", {}))", regex, group);
  };
  for (const std::string_view spelling : kSpellingRegexes) {
    const std::string regex = fmt::format(fmt::runtime(spelling), kClockRegex);
    const TimeCandidate none{settings};
    spellings_.push_back({functions::JavaRegex::compile(regex),
                          0,
                          {extraction(regex, 0), none},
                          {extraction(R"(^\[?()" + regex + ')', 1), none}});
  }
  if (!settings.format.empty()) return;
  for (const auto& [regex, time_format] : kKnownLogs) {
    const Choice choice{extraction(regex, 1), {settings, std::string{time_format}}};
    spellings_.push_back({functions::JavaRegex::compile(regex), 1, choice, choice});
  }
}

void LineTimes::add(std::string_view line, const std::string& split) {
  Spelling* first = nullptr;
  std::size_t begin = line.size();
  std::string_view time;
  for (Spelling& spelling : spellings_) {
    functions::JavaRegex::Matches matches{spelling.regex, line, spelling.group};
    if (!matches.next() || matches.begin() >= begin) continue;
    first = &spelling;
    begin = matches.begin();
    time = matches.group().value_or("");
  }
  if (first == nullptr) return;
  first->anywhere.times.add(time, split);
  if (begin == 0 || line.substr(0, begin) == "[") first->at_start.times.add(time, split);
}

// Where most lines start with their time, one inside another line is part of a message, as in a stack trace.
const LineTimes::Choice* LineTimes::best() const {
  const Spelling& best = *std::ranges::max_element(
      spellings_, {}, [](const Spelling& each) { return each.anywhere.times.count(); });
  const std::uint64_t count = best.anywhere.times.count();
  if (count == 0) return nullptr;
  return 2 * best.at_start.times.count() >= count ? &best.at_start : &best.anywhere;
}

}  // namespace ep::source
