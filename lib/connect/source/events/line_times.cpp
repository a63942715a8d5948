#include "connect/source/events/line_times.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace ep::source {
namespace {

constexpr std::string_view kClockRegex =
    R"(\d+:\d\d:\d\d([.,]\d+)?( [AP]M)?(Z| ?[+-]\d\d:?\d\d\b| (UTC|GMT|[A-Z]{1,2}[SD]T|[CEW]ET)\b)?)";

// {} stands for the time of day and the zone.
constexpr std::array<std::string_view, 5> kSpellingRegexes{
    R"(\d{{4}}[-/.]\d\d[-/.]\d\d[T ]{})",
    R"(\d\d?[-/ ][A-Z][a-z][a-z][-/ ]\d{{4}}[: ]{})",
    R"([A-Z][a-z][a-z] +\d\d?,? (\d{{4}} )?{}( (19|20)\d\d\b)?)",
    R"(\d\d?[-/.]\d\d?[-/.]\d{{4}},? {})",
    R"(\b1\d{{9}}(\d{{3}}|\.\d+)?\b)",
};

}  // namespace

LineTimes::LineTimes(const calendar::TimeSettings& settings) {
  for (const std::string_view spelling : kSpellingRegexes) {
    const std::string regex = fmt::format(fmt::runtime(spelling), kClockRegex);
    spellings_.push_back({fmt::format(R"(REGEXP_EXTRACT(line, "{}", 0))", regex),
                          functions::JavaRegex::compile(regex), TimeCandidate{settings}});
  }
}

void LineTimes::add(std::string_view line, const std::string& split) {
  Spelling* first = nullptr;
  std::size_t begin = line.size();
  std::size_t end = 0;
  for (Spelling& spelling : spellings_) {
    functions::JavaRegex::Matches matches{spelling.regex, line};
    if (!matches.next() || matches.begin() >= begin) continue;
    first = &spelling;
    begin = matches.begin();
    end = matches.end();
  }
  if (first != nullptr) first->times.add(line.substr(begin, end - begin), split);
}

const LineTimes::Spelling* LineTimes::best() const {
  const Spelling& best =
      *std::ranges::max_element(spellings_, {}, [](const Spelling& each) { return each.times.count(); });
  return best.times.count() > 0 ? &best : nullptr;
}

}  // namespace ep::source
