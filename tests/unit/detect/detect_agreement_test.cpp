// ep-detect against the brute-force matcher, however the events reach it.
#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <sstream>

#include "core/json/text.hpp"
#include "core/json/walk.hpp"
#include "operators/detect/rules/rule_set.hpp"
#include "trial.hpp"

namespace ep::test {
namespace {

using detect::RuleSet;

// On a dozen values, and by the matcher's rare paths. Returns the number of matches.
std::size_t compare_with_brute_force(Case& test, Dice& dice, unsigned seed) {
  for (Item& item : test.items) item.v = item.v ? std::optional{dice.below(12)} : std::nullopt;
  INFO("seed " << seed << ": " << test.describe());
  const Lines wanted = expected(test);
  REQUIRE(run_in_order(test, roughened(options_for(test), dice)) == wanted);
  REQUIRE(run_roughly(test, dice) == wanted);
  return wanted.size();
}

TEST_CASE("random patterns match as the brute force says, however the events arrive") {
  std::size_t matches = 0;
  for (unsigned seed = 0; seed < rounds(1000); ++seed) {
    Dice dice{seed};
    Case test{random_pattern(dice)};
    test.within = dice.pick<int>({0, 3, 6, 10, 14});
    test.after_match = dice.pick<std::string>({"", "", "skip", "every"});
    test.layouts = !dice.one_in(4);
    test.items = random_items(dice, 10 + dice.below(30));
    INFO("seed " << seed << ": " << test.describe());
    const Lines wanted = expected(test);
    REQUIRE(run_in_order(test) == wanted);
    REQUIRE(run_roughly(test, dice) == wanted);
    matches += wanted.size();
  }
  CHECK(matches > rounds(1000));
}

TEST_CASE("long gaps and crowded contexts match as the brute force says") {
  const std::string pattern = GENERATE(
      "a as x followed by c as y[v = x.v]", "a as x not followed by c[v = x.v]",
      "a as x followed by b as y[v = x.v] not followed by c[v = y.v]",
      "a as x followed by 2 b as y followed by c as z[x.v = v]",
      "b as x followed by a as y not followed by c[v = x.v]", "a as x followed by c as y[v > x.v]",
      "a as x -> b as y[v > x.v] -> c as z[v > y.v]",
      "a as x -> b as y[x.v >= v] -> c as z[v >= y.v AND v < x.v]",
      "a as x -> b as y[v < x.v] -> c as z[v <= y.v] not followed by a[v = x.v]",
      "a as x -> b as y[v > x.v] -> c as z[v = x.v]",
      "a as x -> a as y[v > x.v] -> b as z[v > y.v] -> c as w[v > z.v]",
      "a as x -> b as y[v > x.v] -> c as z[v < y.v]", "a as x -> b as y[v > x.v] -> c as z[v = y.v]",
      "a as x -> b as y[v < x.v] then c as z", "2 a as x -> b as y[v >= x.v] not followed by a -> c as z",
      "a as x -> b as y[v > x.v] not followed by c[v < 3]",
      "a as x -> a as y[v < x.v] not followed by (c then b)", "a as x -> b as y not followed by c[v = y.v]",
      "b as w -> a as x -> b as y[v > x.v] -> c as z[v = y.v]",
      "a as x -> b as y[v > x.v] -> b as z[v = y.v AND v > x.v]",
      "a as x -> b as y[v = x.v] -> c as z[v > y.v]",
      "a as x -> a as y[v = x.v] -> b as z[v = y.v] -> 2 c as w[v <> z.v]");
  for (unsigned seed = 0; seed < rounds(1000) / 150; ++seed) {
    Dice dice{seed};
    Case test{pattern, seed % 2 == 0 ? 80 : 25, Lines{"", "skip", "every"}[seed % 3],
              random_items(dice, 120)};
    for (Item& item : test.items) item.v = dice.below(25);
    INFO("seed " << seed << ": " << test.describe());
    const Lines wanted = expected(test);
    REQUIRE(run_in_order(test) == wanted);
    REQUIRE(run_roughly(test, dice) == wanted);
  }
}

TEST_CASE("starts that come to nothing, or begin in another way, match as the brute force says") {
  std::size_t matches = 0;
  for (unsigned seed = 0; seed < rounds(1000) / 2; ++seed) {
    Dice dice{seed};
    const auto beginning = dice.pick<std::string>(
        {"a with b as x", "(2 a as x with b)", "2 a -> b as x", "a then c -> b as x", "(a and c) -> b as x",
         "((a -> b as x) or c)", "(2 a or (c then b)) -> b as x", "a not followed by c -> b -> a as x",
         "0 to 1 c then a -> b as x", "a as w then b[v > w.v] -> c as x", "a as w -> b[v > w.v] -> c as x",
         "a as w -> c[v = w.v] -> b as x", "a as w not followed by b[v > w.v] -> c -> b as x"});
    const auto ending = dice.pick<std::string>(
        {" -> c as y[v > x.v]", " -> c as y[v = x.v]", " not followed by c[v > x.v]", " -> 2 c as y[v < x.v]",
         " not followed by a[v = x.v]", " -> c as y[v > x.v] -> a as z[v < y.v]",
         " -> c as y[v > x.v] not followed by a"});
    Case test{beginning + ending, dice.one_in(2) ? 24 : 10, Lines{"", "skip", "every"}[seed % 3],
              random_items(dice, 70), dice.one_in(2)};
    matches += compare_with_brute_force(test, dice, seed);
  }
  CHECK(matches > rounds(1000) / 2);
}

TEST_CASE("an absence that is decided at its deadline matches as the brute force says") {
  for (unsigned seed = 0; seed < rounds(1000) / 2; ++seed) {
    Dice dice{seed};
    const auto closer =
        dice.pick<std::string>({"b as y[v > x.v]", "a as y[v <= x.v]", "b as y[v = x.v]", "b as y",
                                "b as y[v > x.v AND v > PREV(v)]", "b as y[v <> x.v]"});
    const auto barred = [&] {
      return dice.pick<std::string>({"c", "c[v < 3]", "c[v > x.v]", "b[v <= x.v]", "c[v = x.v]", "c[v > y.v]",
                                     "b[v < y.v]", "c[v = y.v]", "c[v > x.v AND v < y.v]", "a[v <> y.v]",
                                     "c[v < x.v AND v > 2]", "c[v <> x.v]"});
    };
    std::string pattern = fmt::format("a as x -> {} not followed by {}", closer, barred());
    if (dice.one_in(2)) pattern += (dice.one_in(2) ? " or " : " not followed by ") + barred();
    Case test{pattern, dice.one_in(2) ? 40 : 12, Lines{"", "skip", "every"}[seed % 3], random_items(dice, 80),
              dice.one_in(2)};
    compare_with_brute_force(test, dice, seed);
  }
}

TEST_CASE("patterns that compare with one earlier value match as the brute force says") {
  std::size_t matches = 0;
  for (unsigned seed = 0; seed < rounds(1000) / 2; ++seed) {
    Dice dice{seed};
    Case test{accepted([&] { return comparing_one_value(dice); }), dice.one_in(2) ? 24 : 10,
              Lines{"", "skip", "every"}[seed % 3], random_items(dice, 60), dice.one_in(2)};
    matches += compare_with_brute_force(test, dice, seed);
  }
  CHECK(matches > rounds(1000) / 2);
}

TEST_CASE("equalities beside those comparisons give the matches that they give without an index") {
  // The last has strings that differ but hash alike.
  const std::string equalities =
      GENERATE("n % 2 = x.n % 2 AND ", "types = x.types AND x.n % 2 = n % 2 AND ", "v % 2 = x.v % 2 AND ",
               "NULLIF(n % 3, 0) = NULLIF(x.n % 3, 0) AND ", "types = x.types AND ",
               "CAST(n % 2 AS STRING) = IF(x.n % 3 = 0, '0', '') || CAST(x.n % 2 AS STRING) AND ");
  std::size_t matches = 0;
  for (unsigned seed = 0; seed < rounds(1000) / 20; ++seed) {
    Dice dice{seed};
    Case test{accepted([&] { return comparing_one_value(dice, equalities); }), dice.one_in(2) ? 60 : 20,
              Lines{"", "skip", "every"}[seed % 3], random_items(dice, 120), dice.one_in(2)};
    for (Item& item : test.items) item.v = item.v ? std::optional{dice.below(12)} : std::nullopt;
    INFO("seed " << seed << ": " << test.describe());
    const Lines wanted = run_without_index(test);
    REQUIRE(run_roughly(test, dice) == wanted);
    matches += wanted.size();
  }
  CHECK(matches > rounds(1000) / 20);
}

TEST_CASE("an index finds just the partial matches that meet the condition") {
  const std::string condition = GENERATE(
      "v BETWEEN x.v - 3 AND x.v - 1", "x.v BETWEEN v AND v + 1", "v - x.v > 9", "x.v - v >= 9",
      "v - x.v <= -9", "ABS(v - x.v) < 1", "ABS(x.v - v) <= 1", "ABS(v - x.v) > 9",
      "v * 0.1 - x.v * 0.1 >= 0.9", "v - x.v BETWEEN 3 AND 4", "v % 3 = x.v % 3 AND v > x.v",
      "n > x.n + 9 AND v <= x.v AND v % 2 >= x.v % 2", "n > x.n AND CAST(v AS STRING) < CAST(x.v AS STRING)",
      "_ep.time - x._ep.time >= INTERVAL '30' SECOND",
      "v > x.v AND _ep.time <= x._ep.time + INTERVAL '4' SECOND", "v - x.v > 0", "v * 0.1 >= x.v * 0.1",
      "ABS(v - x.v) BETWEEN 2 AND 3", "CAST(v AS STRING) <= CAST(x.v AS STRING)", "v > x.v * 7 % 12",
      "v + 9007199254740992 > x.v + 9007199254740992", "v > x.v AND v * x.v > 30", "v / (x.v + 1) > 3",
      "(v - x.v) / (x.v + 0.5) >= 2", "v NOT BETWEEN x.v - 8 AND x.v + 7", "v > 4 * x.v OR v > 10",
      "v > x.v + 8 OR NULLIF(n % 3, 0) = 1", "NOT (v * x.v <= 80 AND n % 9 > 0)", "x.v <> 0 AND v / x.v > 3",
      "v < x.v - 8 OR v IS NULL", "v * x.v = 24", "CAST(v AS STRING) > 2 * x.v",
      "v > 3 * CAST(x.v AS STRING)", "CAST(_ep.time AS STRING) > x._ep.time + INTERVAL '30' SECOND",
      "TIMESTAMPDIFF(SECOND, x._ep.time, _ep.time) > 30", "TIMESTAMPDIFF(SECOND, x._ep.time, _ep.time) >= 1",
      "TIMESTAMPDIFF(MINUTE, x._ep.time, _ep.time) < 1", "TIMESTAMPDIFF(MINUTE, _ep.time, x._ep.time) >= 0",
      "TIMESTAMPDIFF(SECOND, _ep.time, x._ep.time) <= -30",
      "TIMESTAMPDIFF(SECOND, x._ep.time, _ep.time) <= 2");
  const std::string rest = GENERATE("", " -> 2 b[v < x.v + 8]", " then c", " not followed by c[v = 1]",
                                    " -> c[v = y.v]", " not followed by c[v BETWEEN y.v - 1 AND y.v]");
  for (unsigned seed = 0; seed < 3; ++seed) {
    Dice dice{seed};
    Case test{fmt::format("a as x -> b as y[{}]{}", condition, rest), 60, Lines{"every", "", "skip"}[seed],
              random_items(dice, 250)};
    for (Item& item : test.items) item.v = item.v ? std::optional{dice.below(12)} : std::nullopt;
    const Lines wanted = run_without_index(test);
    RuleOptions options = options_for(test);
    options.thresholds.unindexed_runs = 0;
    INFO("seed " << seed << ": " << test.describe());
    REQUIRE(run_in_order(test, options) == wanted);
    CHECK((seed > 0 || !wanted.empty()));
  }
}

TEST_CASE("aggregates over all events from a start match as the brute force says") {
  const std::string link = GENERATE(" -> ", " then ", " not followed by c -> ");
  const std::string last =
      GENERATE("b as y[v > SUM(x.v)]", "a as y[v >= MAX(x.v)]", "b as y[v < MAX(x.v)]",
               "a as y[SUM(x.v) <= v AND v <> x.v]", "b as y[COUNT(x) > v]", "b as y[v = FIRST(x.v)]");
  const std::string rest = GENERATE("", " -> c as z", " then a as z[v > 2]", " not followed by c",
                                    " -> 0 to 1 c as z", " -> 2 times b as z not followed by a[v > 7]");
  for (unsigned seed = 0; seed < rounds(1000) / (rest.empty() ? 160 : 330); ++seed) {
    Dice dice{seed};
    Case test{fmt::format(">=2 times a as x{}{}{}", link, last, rest), 25,
              Lines{"", "skip", "every"}[seed % 3], random_items(dice, 50)};
    for (Item& item : test.items) item.v = item.v ? std::optional{dice.below(12) - 2} : std::nullopt;
    INFO("seed " << seed << ": " << test.describe());
    const Lines wanted = expected(test);
    REQUIRE(run_in_order(test) == wanted);
    REQUIRE(run_roughly(test, dice) == wanted);
  }
}

TEST_CASE("the bounds of aggregates rule out no start that matches") {
  const std::string condition = GENERATE(
      "v > 1.5 * AVG(x.v)", "v <= AVG(x.v) / 2", "v > AVG(x.v) + STDDEV(x.v)", "v - VAR_POP(x.v * 0.3) >= 7",
      "v * 0.1 >= SUM(x.v * 1e-1)", "v >= 0.1 * MAX(x.v) + 8.9", "v * 2 < MIN(x.v) + COUNT(x)",
      "v > AVG(x.v) FILTER (WHERE x.v > 8)", "ABS(v - AVG(x.v)) > 4", "(v - AVG(x.v)) / STDDEV(x.v) > 1.2",
      "ABS(v - MAX(x.v)) / 4 >= 2.25", "-SUM(x.v) / COUNT(x) > -v + 3", "v / MIN(x.v) > 3",
      "v = SUM(x.v) OR v IS NULL", "NOT (v <> FIRST(x.v) OR v < 3)", "v NOT BETWEEN MIN(x.v) AND MAX(x.v)",
      "v BETWEEN x.v AND FIRST_VALUE(x.v) - 3", "v > 1.5 * MEDIAN(x.v)", "COUNT(DISTINCT x.v) = v",
      "SUM(DISTINCT x.v) < 2 * v", "CAST(v AS STRING) >= MAX(x.v)", "MAX(x.v) * 0.1 = v * 0.1",
      "MAX(x.v) / 3.0 * 3 <= v", "v >= MIN(x.v) * MAX(x.v) AND SQRT(SUM(x.v)) > 3");
  for (unsigned seed = 0; seed < 4; ++seed) {
    Dice dice{seed};
    Case test{">=2 times a as x -> b[" + condition + ']', 60, seed % 2 == 0 ? "" : "every",
              random_items(dice, 150)};
    for (Item& item : test.items) item.v = item.v ? std::optional{dice.below(12)} : std::nullopt;
    const Lines wanted = run_without_index(test);
    RuleOptions options = options_for(test);
    options.thresholds.unindexed_runs = 0;
    INFO("seed " << seed << ": " << test.describe());
    REQUIRE_FALSE(wanted.empty());
    REQUIRE(run_in_order(test, options) == wanted);
  }
}

TEST_CASE("every short sequence matches as the brute force says") {
  Case test{GENERATE("a as x followed by b as y", "2 a as x followed by >=1 b as y", "a as x and 2 b as y",
                     "2 times a as x not followed by b", ">=1 a as x not followed by a followed by c as y",
                     "a as x not followed by (b followed by c) followed by a as y or c as z",
                     "a as x followed by b as y not followed by a and c",
                     "a as x then 0 to 1 b as y then c as z", "a as x with 2 times b as y then c as z",
                     ">=2 times a as x followed by b as y")};
  test.within = 3;
  test.after_match = GENERATE("skip", "every");
  // All sequences of five go into one stream, too far apart to meet. The window cuts out the shorter ones.
  for (int sequence = 0; sequence < 3 * 3 * 3 * 3 * 3; ++sequence) {
    for (int i = 0, rest = sequence; i < 5; ++i, rest /= 3) {
      test.items.push_back({{std::string(1, static_cast<char>('a' + rest % 3)), 10 * sequence + i}});
    }
  }
  INFO(test.pattern);
  CHECK(run_in_order(test) == expected(test));
}

TEST_CASE("no state is left once the watermark has passed the window") {
  for (unsigned seed = 0; seed < 200; ++seed) {
    Dice dice{seed};
    const Case test{random_pattern(dice), 10, seed % 2 == 0 ? "every" : "", random_items(dice, 40)};
    Trial trial{test, detector(roughened(options_for(test), dice))};
    for (std::size_t n = 0; n < test.items.size(); ++n) trial.send(n);
    for (const std::size_t input : {0U, 1U})
      trial.watermark(second(test.items.back().time + test.within + 1), input);
    INFO(test.describe());
    REQUIRE(dynamic_cast<KeyedRunner&>(trial.op()).keys() == 0);
  }
}

TEST_CASE("each rule of a set gives the matches that it gives alone, in order of time and then of rule") {
  for (unsigned seed = 0; seed < rounds(1000) / 3; ++seed) {
    Dice dice{seed};
    Case test{.items = random_items(dice, 40)};
    std::vector<detect::RuleEntry> rules;
    Lines wanted;
    std::string patterns;
    for (int number = 0; number < 5; ++number) {
      test.pattern = random_pattern(dice);
      if (dice.one_in(3)) {
        test.pattern = dice.pick<std::string>(
            {"a -> b", "c as x -> 2 times a -> b", "a with b with c", "b -> c not followed by a",
             "a not followed by b followed by c", ">=2 times c -> (a or b) -> a", "a[v = 1] -> b[v > 0]",
             "a[v IN (0, 2)] then b[types = 'b' AND v < 2]", ">=2 times a[v BETWEEN 1 AND 2]",
             "2 a[v <= 1] -> c", "a[types IN ('ab', 'x')] -> a[v = '1']",
             "a[types LIKE 'ab%'] with b[types LIKE 'b' AND v > 0]",
             "a[types LIKE 'a_'] not followed by c[v BETWEEN 2 AND 1]",
             "a -> b[v = a.v] not followed by c[v >= 1]"});
      }
      test.within = dice.pick<int>({1, 3, 6, 10});
      test.layouts = dice.one_in(2);
      RuleOptions options = options_for(test);
      options.name = std::to_string(number);
      if (dice.one_in(3)) options.types.type.reset();
      if (dice.one_in(4)) options.types.keys.clear();
      if (dice.one_in(2)) options.types.definitions = options_for({"a -> b -> c"}).types.definitions;
      if (dice.one_in(4)) options.select.push_back({"events", "COUNT(*)"});
      std::ranges::copy(run_in_order(test, options), std::back_inserter(wanted));
      rules.push_back({roughened(options, dice)});
      patterns += test.pattern + '\n';
    }
    sort_by(wanted, [](const std::string& match) {
      return std::string{json::find_member(match, "patternMatchTime")};
    });
    INFO("seed " << seed << ": " << patterns << test.describe());
    const auto plan = std::make_shared<RuleSet::Plan>(rules);
    REQUIRE(run_roughly(test, keyed<RuleSet>(language(), plan, Needs::Idle::kAsWatermark), dice) == wanted);
  }
}

// "p:a:12:3" is a key, a type, a time and `v`.
Case read_case(std::string_view line) {
  const auto text = [&](std::string_view name) { return json::unquote(json::find_member(line, name)); };
  Case test{text("pattern"), std::stoi(text("within")), text("after_match"), {}, false};
  std::istringstream events{text("events")};
  for (std::string event; events >> event;) {
    const int v = std::stoi(event.substr(event.rfind(':') + 1));
    test.items.push_back({{event.substr(2, 1), std::stoi(event.substr(4)), v}, event[0]});
  }
  sort_by(test.items, [](const Item& item) { return item.time; });
  return test;
}

TEST_CASE("the recorded cases match") {
  std::ifstream file{"data/patterns.jsonl"};
  std::size_t cases = 0;
  for (std::string line; std::getline(file, line); ++cases) {
    Lines wanted;
    for (const std::string_view match : json::Elements{json::find_member(line, "matches")}) {
      Lines fields;
      for (const std::string_view field : json::Elements{match}) fields.emplace_back(field);
      wanted.push_back(match_text(fields[0][1], std::stoi(fields[1]), std::stoi(fields[2])));
    }
    Lines found = run_in_order(read_case(line));
    for (std::string& match : found) match.resize(match_text('p', 0, 0).size());
    std::sort(wanted.begin(), wanted.end());
    std::sort(found.begin(), found.end());
    INFO(line);
    REQUIRE(found == wanted);
  }
  CHECK(cases > 600);
}

}  // namespace
}  // namespace ep::test
