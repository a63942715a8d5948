// The regex that is suggested has only the parts that the sample shows. That keeps it short, and keeps it
// from taking the start of a message for a zone.
#include "connect/source/events/line_times.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <vector>

#include "sql/functions/java_regex.hpp"

namespace ep::source {
namespace {

using functions::JavaRegex;
using Lines = std::span<const SampledLine>;

// {} stands for the time of day and the zone.
constexpr std::array<std::string_view, 5> kSpellings{
    R"(\d{{4}}[-/.]\d\d[-/.]\d\d(T|\s+| - ){})",
    R"(\d\d?[-/ ][A-Z][a-z][a-z][-/ ]\d{{4}}[: ]+{})",
    R"([A-Z][a-z][a-z] +\d\d?,? +(\d{{4}} +)?{}( (19|20)\d\d\b)?)",
    R"(\d\d?[-/.]\d\d?[-/.]\d{{4}},? +{})",
    R"(\b1\d{{9}}(\d{{3}}|\.\d+)?\b)",
};
constexpr std::string_view kClockRegex = R"(\d+:\d\d:\d\d(\.\d+|,\d{3,})?)";
constexpr std::string_view kHalfDayRegex = R"(\W?[AaPp][Mm]\b)";

struct ZoneSpelling {
  std::string_view regex;
  bool is_sure;  // One line is proof enough. Otherwise it takes half of them.
};

constexpr std::array<ZoneSpelling, 5> kZones{{
    {R"(Z|[+-]\d\d:\d\d)", true},
    {R"( ?[+-](0\d|1[0-4])(:?(00|30|45))?\b)", false},
    {R"( (UTC|GMT)([+-][\d:]*\d)?)", true},
    {R"( (([A-Z]|[CEW]E|A[CEKW]|NZ|SA)[SD]T|[CEW][AE]T|MSK|HKT|SGT|PKT|BRT|WI(B|TA?))\b)", false},
    {R"( (Africa|America|Asia|Atlantic|Australia|Europe|Indian|Pacific)/[\w/-]+)", true},
}};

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

std::string with_clock(std::string_view spelling, std::string_view clock) {
  return fmt::format(fmt::runtime(spelling), clock);
}

std::ptrdiff_t count_lines(Lines lines, const std::string& regex) {
  const JavaRegex compiled = JavaRegex::compile(regex);
  return std::ranges::count_if(lines, [&](const SampledLine& line) { return compiled.occurs_in(line.text); });
}

// Returns the index of the regex that matches before all others in the most lines.
std::optional<std::size_t> find_commonest(Lines lines, std::span<JavaRegex> regexes) {
  std::vector<std::size_t> counts(regexes.size());
  for (const SampledLine& line : lines) {
    std::pair first{line.text.size(), regexes.size()};
    for (std::size_t i = 0; i < regexes.size(); ++i) {
      if (JavaRegex::Matches matches{regexes[i], line.text}; matches.next())
        first = std::min(first, {matches.begin(), i});
    }
    if (first.second < regexes.size()) ++counts[first.second];
  }
  const auto most = std::ranges::max_element(counts);
  return *most > 0 ? std::optional<std::size_t>{most - counts.begin()} : std::nullopt;
}

// The clock, and what follows it in these lines.
std::string choose_clock(Lines lines, std::string_view spelling) {
  std::string clock{kClockRegex};
  const std::ptrdiff_t timed = count_lines(lines, with_clock(spelling, clock));
  const auto is_followed_by = [&](std::string_view more, bool is_sure) {
    const auto count =
        count_lines(lines, with_clock(spelling, fmt::format(R"({}({})([^\w.+-]|[.-]\D|$))", clock, more)));
    return is_sure ? count > 0 : 2 * count >= timed;
  };
  if (is_followed_by(kHalfDayRegex, false)) clock += fmt::format("({})?", kHalfDayRegex);
  std::vector<std::string_view> zones;
  for (const ZoneSpelling& zone : kZones) {
    if (is_followed_by(zone.regex, zone.is_sure)) zones.push_back(zone.regex);
  }
  return zones.empty() ? clock : fmt::format("{}({})?", clock, fmt::join(zones, "|"));
}

// What stands before the time of a line, rather than before one in a stack trace or a logged query.
std::string_view choose_lead(Lines lines, const std::string& time) {
  constexpr std::string_view kLineStart = R"(^\[?)";
  constexpr std::string_view kNoQuote = R"((?:^|[^\w\x22\x27]))";
  const auto count_after = [&](std::string_view lead) {
    return count_lines(lines, std::string{lead} + time);
  };
  const std::ptrdiff_t timed = count_after("");
  if (2 * count_after(kLineStart) >= timed) return kLineStart;
  // After a level, with room for one that the sample lacks.
  constexpr std::string_view kNearStart = "^.{0,24}?";
  if (2 * count_after("^.{0,12}?") >= timed && count_after(kNearStart) < timed) return kNearStart;
  const JavaRegex any = JavaRegex::compile(time);
  const auto first =
      std::ranges::find_if(lines, [&](const SampledLine& line) { return any.occurs_in(line.text); });
  const bool is_first_bare = count_lines({first, 1}, std::string{kNoQuote} + time) > 0;
  return is_first_bare && count_after(kNoQuote) < timed ? kNoQuote : "";
}

// The time is the regex's first group.
LineTime extract(Lines lines, std::string_view regex, TimeCandidate times) {
  JavaRegex compiled = JavaRegex::compile(regex);
  for (const SampledLine& line : lines) {
    if (JavaRegex::Matches matches{compiled, line.text, 1}; matches.next())
      times.add(matches.group().value_or(""), line.split);
  }
  return {fmt::format(R"(REGEXP_EXTRACT(line, "{}", 1))", regex), std::move(times)};
}

}  // namespace

std::optional<LineTime> find_line_time(Lines lines, const calendar::TimeSettings& settings) {
  std::vector<JavaRegex> regexes;
  regexes.reserve(kSpellings.size() + kKnownLogs.size());
  for (const std::string_view spelling : kSpellings)
    regexes.push_back(JavaRegex::compile(with_clock(spelling, kClockRegex)));
  if (settings.format.empty()) {
    for (const KnownLog& log : kKnownLogs) regexes.push_back(JavaRegex::compile(log.regex));
  }
  const std::optional<std::size_t> index = find_commonest(lines, regexes);
  if (!index) return std::nullopt;
  if (*index >= kSpellings.size()) {
    const KnownLog& log = kKnownLogs.at(*index - kSpellings.size());
    return extract(lines, log.regex, {settings, std::string{log.time_format}});
  }
  const std::string_view spelling = kSpellings.at(*index);
  const std::string time = '(' + with_clock(spelling, choose_clock(lines, spelling)) + ')';
  return extract(lines, std::string{choose_lead(lines, time)} + time, TimeCandidate{settings});
}

}  // namespace ep::source
