// The tools against slow, obvious references, on random streams. Each stream is fed in several ways, which
// must all give the same bytes.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <random>
#include <set>

#include "core/time/rfc3339.hpp"
#include "support/catch.hpp"
#include "unit/windows/command.hpp"

namespace ep::test {
namespace {

using Lines = std::vector<std::string>;

struct Row {
  int id;
  int second;
  int key;
  int value;

  std::string open_object() const { return fmt::format(R"({{"id":{},"k":{},"v":{})", id, key, value); }
};
using Rows = std::vector<Row>;

EventTime at_second(int second) { return at(std::chrono::seconds{second}); }

// In order of time, on both sides of the epoch, with bursts and pauses.
Rows random_rows(std::mt19937& random) {
  Rows rows;
  for (int id = 0, second = -40; id < 70; ++id) {
    second += static_cast<int>(random() % 10 == 0 ? random() % 25 : random() % 3);
    rows.push_back({id, second, static_cast<int>(random() % 3), static_cast<int>(random() % 7) - 2});
  }
  return rows;
}

template <typename Test>
Rows select(const Rows& rows, Test test) {
  Rows selected;
  std::ranges::copy_if(rows, std::back_inserter(selected), test);
  return selected;
}

struct Feeding {
  int disorder;
  unsigned events_per_watermark;
  std::size_t threads;
  bool restarts;
};

Lines run(const std::string& line, Rows rows, Feeding feeding, std::mt19937& random) {
  // Events of one time are delayed alike, because their order counts.
  std::map<int, int> arrival;
  for (const Row& row : rows)
    arrival[row.second] = row.second + static_cast<int>(random() % (feeding.disorder + 1));
  std::ranges::stable_sort(rows, {}, [&](const Row& row) { return arrival[row.second]; });

  Harness harness{command(line), {}, feeding.threads};
  for (const Row& row : rows) {
    if (random() % feeding.events_per_watermark == 0)
      harness.watermark(at_second(arrival[row.second] - feeding.disorder));
    harness.event(row.open_object() + '}', at_second(row.second));
    if (feeding.restarts && random() % 8 == 0) harness.restart(1 + (random() % 3));
  }
  harness.watermark(at_second(10'000));
  harness.flush();
  const std::size_t written = harness.out.events.size();
  const bool forgets =
      line.find("--rolling-rows") == std::string::npos && line.find("0s") != std::string::npos;
  if (forgets) CHECK(keys_held(harness) == 0);
  harness.end();
  if (forgets) CHECK(harness.out.events.size() == written);
  CHECK(harness.out.overtaken == 0);
  CHECK(harness.out.late_events.size() + harness.out.rejections.size() == 0);
  return harness.out.events;
}

// `line` spells its durations as 5.0s, by which run() knows that keys are to be forgotten.
void check_against(const std::string& line, const std::function<Lines(const Rows&)>& reference) {
  for (unsigned seed = 0; seed < 4; ++seed) {
    INFO(line << ", seed " << seed);
    std::mt19937 random{seed};
    const Rows rows = random_rows(random);
    const Lines plain = run(line, rows, {0, 1, 1, false}, random);
    Lines sorted = plain;
    Lines expected = reference(rows);
    std::ranges::sort(sorted);
    std::ranges::sort(expected);
    REQUIRE_FALSE(expected.empty());
    REQUIRE(sorted == expected);
    REQUIRE(run(line, rows, {9, 1000, 1, false}, random) == plain);
    REQUIRE(run(line, rows, {4, 3, 3, false}, random) == plain);
    REQUIRE(run(line, rows, {6, 2, 1, true}, random) == plain);
  }
}

// One key's window, and what its results end with.
struct Group {
  Rows rows;
  std::string ending;
};
using Grouping = std::function<std::vector<Group>(const Rows& of_one_key)>;

Group between(const Rows& rows, int start, int end) {
  return {select(rows, [&](const Row& row) { return row.second >= start && row.second < end; }),
          fmt::format(R"(,"windowStart":"{}","windowEnd":"{}"}})", calendar::format_rfc3339(at_second(start)),
                      calendar::format_rfc3339(at_second(end)))};
}

// Windows start every `period`, and have each length from `shortest` to `longest` that is a multiple of the
// first.
Grouping aligned(int period, int shortest, int longest, int offset) {
  return [=](const Rows& rows) {
    std::vector<Group> groups;
    for (int start = offset - (100 * period); start <= rows.back().second; start += period) {
      for (int length = shortest; length <= longest; length += shortest) {
        groups.push_back(between(rows, start, start + length));
      }
    }
    return groups;
  };
}

Grouping sessions(int gap) {
  return [=](const Rows& rows) {
    std::vector<Group> groups;
    for (std::size_t first = 0, i = 0; i < rows.size(); ++i) {
      if (i + 1 < rows.size() && rows[i + 1].second - rows[i].second <= gap) continue;
      groups.push_back(between(rows, rows[first].second, rows[i].second + gap));
      first = i + 1;
    }
    return groups;
  };
}

const std::vector<std::pair<std::string, Grouping>> kWindows{
    {"--tumble 7.0s", aligned(7, 7, 7, 0)},
    {"--tumble 10.0s --offset 13s", aligned(10, 10, 10, 3)},
    {"--hop 12.0s --every 3s", aligned(3, 12, 12, 0)},
    {"--hop 10.0s --every 4s --offset 1s", aligned(4, 10, 10, 1)},
    {"--hop 2.0s --every 5s", aligned(5, 2, 2, 0)},
    {"--cumulate 12.0s --every 3s --offset 2s", aligned(12, 3, 12, 2)},
    {"--session 3.0s", sessions(3)},
    {"", [](const Rows& rows) { return std::vector<Group>{{rows, "}"}}; }},
};

Lines for_each_group(const Rows& rows, const Grouping& grouping,
                     const std::function<Lines(const Rows&)>& results) {
  Lines lines;
  for (int key = 0; key < 3; ++key) {
    for (const Group& group : grouping(select(rows, [&](const Row& row) { return row.key == key; }))) {
      if (group.rows.empty()) continue;
      for (const std::string& result : results(group.rows)) lines.push_back(result + group.ending);
    }
  }
  return lines;
}

const std::string kAssignments =
    " ids=ARRAY_AGG(id) sum=SUM(v) at=MAX_BY(id,v) last=LAST(id) kinds=COUNT(DISTINCT~v) "
    "big=COUNT(*)~FILTER(WHERE~v>2)";

std::string assigned(const Rows& rows) {
  std::vector<int> ids;
  std::set<int> kinds;
  int sum = 0;
  for (const Row& row : rows) {
    ids.push_back(row.id);
    kinds.insert(row.value);
    sum += row.value;
  }
  return fmt::format(R"("ids":[{}],"sum":{},"at":{},"last":{},"kinds":{},"big":{})", fmt::join(ids, ","), sum,
                     std::ranges::max_element(rows, {}, &Row::value)->id, rows.back().id, kinds.size(),
                     select(rows, [](const Row& row) { return row.value > 2; }).size());
}

Lines best(const Rows& rows, std::size_t count, bool ties) {
  Lines lines;
  for (const Row& row : rows) {
    const auto is_ahead = [&](const Row& other) {
      return other.value > row.value || (!ties && other.value == row.value && other.id < row.id);
    };
    const std::size_t rank = 1 + select(rows, is_ahead).size();
    if (rank <= count) lines.push_back(fmt::format(R"({},"rank":{})", row.open_object(), rank));
  }
  return lines;
}

// `covers` gets two places in the events of one key: that of the event, and that of another.
void check_rolling(const std::string& flags, int lag_range,
                   const std::function<bool(const Rows&, std::size_t, std::size_t)>& covers) {
  check_against("aggregate --key k " + flags + kAssignments + " lag=LAG(id,2)-v", [&](const Rows& all) {
    Lines lines;
    for (int key = 0; key < 3; ++key) {
      const Rows rows = select(all, [&](const Row& row) { return row.key == key; });
      for (std::size_t i = 0; i < rows.size(); ++i) {
        const Rows frame =
            select(rows, [&](const Row& other) { return covers(rows, i, &other - rows.data()); });
        const bool has_lag = i >= 2 && rows[i].second - rows[i - 2].second <= lag_range;
        lines.push_back(fmt::format(R"({},{},"lag":{}}})", rows[i].open_object(), assigned(frame),
                                    has_lag ? std::to_string(rows[i - 2].id - rows[i].value) : "null"));
      }
    }
    return lines;
  });
}

}  // namespace

TEST_CASE("ep-aggregate agrees with the reference") {
  for (const auto& window : kWindows) {
    check_against("aggregate --key k " + window.first + kAssignments, [&](const Rows& all) {
      return for_each_group(all, window.second, [](const Rows& rows) {
        return Lines{fmt::format(R"({{"k":{},{})", rows.front().key, assigned(rows))};
      });
    });
  }
}

// With MAX_BY they would all wait, since it treats text by the numbers that came before.
TEST_CASE("ep-aggregate agrees with the reference when events may skip the queue") {
  for (const auto& window : kWindows) {
    const std::string line =
        "aggregate --key k " + window.first + " ids=ARRAY_AGG(id) sum=SUM(v) most=MAX(v)";
    check_against(line, [&](const Rows& all) {
      return for_each_group(all, window.second, [](const Rows& rows) {
        const std::string figures = assigned(rows);
        return Lines{fmt::format(R"({{"k":{},{},"most":{})", rows.front().key,
                                 figures.substr(0, figures.find(R"(,"at")")),
                                 std::ranges::max(rows, {}, &Row::value).value)};
      });
    });
  }
}

TEST_CASE("a large set of distinct values counts each once, across restarts") {
  Harness harness{command("aggregate n=COUNT(DISTINCT~v) sum=SUM(DISTINCT~v)")};
  for (int i = 0; i < 9000; ++i) {
    harness.event(fmt::format(R"({{"v":{}}})", (i * 7) % 2000), at_second(1));
    if (i % 2500 == 0) harness.restart();
  }
  harness.end();
  CHECK(harness.out.events == Lines{R"({"n":2000,"sum":1999000})"});
}

TEST_CASE("rolling aggregates agree with the reference") {
  for (const int range : {0, 6}) {
    check_rolling(fmt::format("--rolling {}.0s", range), range,
                  [=](const Rows& rows, std::size_t i, std::size_t j) {
                    return rows[j].second <= rows[i].second && rows[j].second >= rows[i].second - range;
                  });
  }
  check_rolling("--rolling-rows 1", 10'000, [](const Rows&, std::size_t i, std::size_t j) { return j == i; });
  check_rolling("--rolling-rows 4", 10'000,
                [](const Rows&, std::size_t i, std::size_t j) { return j <= i && j + 4 > i; });
  check_rolling("--rolling-rows all", 10'000,
                [](const Rows&, std::size_t i, std::size_t j) { return j <= i; });
}

TEST_CASE("ep-top agrees with the reference") {
  const bool ties = GENERATE(false, true);
  const std::size_t count = GENERATE(1U, 3U);
  auto windows = kWindows;
  windows.emplace_back("--per-window", [](const Rows& rows) {
    std::vector<Group> groups = aligned(1, 1, 1, 0)(rows);
    for (Group& group : groups) group.ending = "}";
    return groups;
  });
  for (const auto& window : windows) {
    check_against(fmt::format("top {} --by v --key k {} {}", count, window.first, ties ? "--ties" : ""),
                  [&](const Rows& all) {
                    return for_each_group(all, window.second,
                                          [&](const Rows& rows) { return best(rows, count, ties); });
                  });
  }
}

TEST_CASE("ep-dedupe agrees with the reference") {
  const auto check = [](const std::string& flags, int within, bool renew) {
    check_against("dedupe --key NULLIF(k,2) " + flags, [&](const Rows& rows) {
      Lines lines;
      std::map<int, int> since;
      for (const Row& row : rows) {
        const bool is_kept = row.key == 2 || !since.contains(row.key) || row.second - since[row.key] > within;
        if (is_kept) lines.push_back(row.open_object() + '}');
        if (is_kept || renew) since[row.key] = row.second;
      }
      return lines;
    });
  };
  check("", 10'000, false);
  check("--within 0.0s", 0, false);
  check("--within 4.0s", 4, false);
  check("--within 4.0s --renew", 4, true);
}

TEST_CASE("text that is held back for MAX survives a restart") {
  Harness harness{command("aggregate --key k --tumble 10s n=COUNT(*) most=MAX(v)")};
  harness.event(R"({"k":1,"v":"n/a"})", at_second(1));
  harness.event(R"({"k":2,"v":"tea"})", at_second(1));
  harness.watermark(at_second(2));
  harness.restart();
  harness.event(R"({"k":1,"v":4})", at_second(3));
  harness.end();
  const std::string ending = between({}, 0, 10).ending;
  CHECK(harness.out.events ==
        Lines{R"({"k":2,"n":1,"most":"tea")" + ending, R"({"k":1,"n":1,"most":4)" + ending});
  CHECK(harness.out.rejections.size() == 1);
}

TEST_CASE("an event behind the watermark counts in its open windows, and is late if one has closed") {
  const auto [flags, period, shortest, longest] =
      GENERATE(table<std::string, int, int, int>({{"--tumble 7s", 7, 7, 7},
                                                  {"--hop 10s --every 4s", 4, 10, 10},
                                                  {"--hop 2s --every 5s", 5, 2, 2},
                                                  {"--cumulate 12s --every 3s", 12, 3, 12}}));
  std::mt19937 random{5};
  Harness harness{command("aggregate " + flags + kAssignments)};
  std::map<std::pair<int, int>, Rows> windows;
  Lines late;
  for (Row row : random_rows(random)) {
    const int watermark = row.second;
    row.second -= static_cast<int>(random() % 14);
    harness.watermark(at_second(watermark));
    harness.event(row.open_object() + '}', at_second(row.second));
    bool is_late = false;
    for (int start = -100 * period; start <= row.second; start += period) {
      for (int end = start + shortest; end <= start + longest; end += shortest) {
        if (end > watermark) windows[{end, start}].push_back(row);
        is_late = is_late || (end > row.second && end <= watermark);
      }
    }
    if (is_late) late.push_back(row.open_object() + '}');
  }
  harness.end();

  Lines expected;
  for (auto& [bounds, rows] : windows) {
    std::ranges::stable_sort(rows, {}, &Row::second);
    expected.push_back('{' + assigned(rows) + between(rows, bounds.second, bounds.first).ending);
  }
  INFO(flags);
  CHECK(harness.out.events == expected);
  CHECK(harness.out.late_events == late);
  CHECK(harness.out.overtaken == 0);
}

}  // namespace ep::test
