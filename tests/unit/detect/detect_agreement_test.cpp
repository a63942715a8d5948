// ep-detect against the brute-force matcher, however the events reach it.
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <map>
#include <numeric>
#include <sstream>

#include "brute_force.hpp"
#include "core/json/text.hpp"
#include "core/json/walk.hpp"
#include "operators/detect/detect.hpp"
#include "operators/detect/pattern/parser.hpp"
#include "operators/detect/rules/rule_set.hpp"
#include "pattern_maker.hpp"
#include "support/operator_support.hpp"

namespace ep::test {
namespace {

using detect::Detect;
using detect::RuleOptions;
using detect::RuleSet;

EventTime second(int count) { return at(std::chrono::seconds{count}); }

struct Item : Happening {
  char key = 'p';
  std::size_t input = 0;
};

struct Case {
  std::string pattern;
  int within = 0;
  std::string after_match;  // Empty for the default.
  std::vector<Item> items;  // In the order of matching.
  bool layouts = true;      // Whether to select the events of each occurrence that has an alias.

  std::string object(std::size_t n) const {
    const Item& item = items[n];
    return fmt::format(R"({{"n":{},"k":"{}","types":"{}","v":{}}})", n, item.key, item.types,
                       item.v ? std::to_string(*item.v) : "null");
  }

  std::string describe() const {
    std::string text = fmt::format("{} --within {}s {}\n", pattern, within, after_match);
    for (std::size_t n = 0; n < items.size(); ++n) text += fmt::format("{}s {}\n", items[n].time, object(n));
    return text;
  }
};

std::vector<std::string> selected_aliases(const Case& test, const pattern::Pattern& pattern) {
  std::vector<std::string> aliases;
  for (const pattern::Term& term : pattern.terms) {
    if (test.layouts && !term.alias.empty() && !term.place.negated) aliases.push_back(term.alias);
  }
  return aliases;
}

RuleOptions options_for(const Case& test) {
  RuleOptions options{.pattern = test.pattern, .within = std::chrono::seconds{test.within}};
  options.types = {.type = "'other' || k", .keys = {"k"}};
  for (const char type : {'a', 'b', 'c', 'd', 'O', 'C', 'R'}) {
    if (test.pattern.find(type) == std::string::npos) continue;
    options.types.definitions.push_back({{type}, fmt::format("POSITION('{}' IN types) > 0", type)});
  }
  for (const std::string& alias : selected_aliases(test, pattern::parse(test.pattern))) {
    options.select.push_back({alias, "ARRAY_AGG(" + alias + ".n)"});
  }
  if (test.after_match == "every") options.after_match = pattern::AfterMatch::kEvery;
  if (test.after_match == "skip") options.after_match = pattern::AfterMatch::kSkip;
  options.at_end = detect::AtEnd::kFire;
  return options;
}

std::string match_text(char key, int start, int end) {
  return fmt::format(R"({{"contextKey":"{0}","patternMatchTime":"{2}","startPatternMatchTime":"{1}",)"
                     R"("endPatternMatchTime":"{2}")",
                     key, calendar::format_rfc3339(second(start)), calendar::format_rfc3339(second(end)));
}

Lines expected(const Case& test) {
  const pattern::Pattern pattern = pattern::parse(test.pattern);
  std::map<std::pair<int, std::size_t>, std::string> by_end_and_first_event;
  for (const char key : {'p', 'q'}) {
    std::vector<Happening> events;
    std::vector<std::size_t> numbers;
    for (std::size_t n = 0; n < test.items.size(); ++n) {
      if (test.items[n].key != key) continue;
      events.push_back(test.items[n]);
      numbers.push_back(n);
    }
    for (const auto& [layout, end] : brute_force(pattern, events, test.within, test.after_match)) {
      std::string text = match_text(key, events[layout[0].event].time, end);
      if (pattern.ends_in_absence() && end >= test.items.back().time) text += R"(,"undecided":true)";
      for (const std::string& alias : selected_aliases(test, pattern)) {
        std::string list;
        for (const Placed& step : layout) {
          if (pattern.terms[step.term].alias != alias) continue;
          list += (list.empty() ? "[" : ",") + std::to_string(numbers[step.event]);
        }
        text += ",\"" + alias + "\":" + (list.empty() ? "null" : list + ']');
      }
      by_end_and_first_event[{end, numbers[layout[0].event]}] = text + '}';
    }
  }
  Lines lines;
  for (const auto& [order, text] : by_end_and_first_event) lines.push_back(text);
  return lines;
}

Harness::Factory detector(const RuleOptions& options) {
  return keyed<Detect>(language(), options, Needs::Idle::kAsWatermark);
}

// A detector of two inputs, which is given the events of a case.
class Trial : public Harness {
 public:
  Trial(const Case& test, const Factory& factory, std::size_t threads = 1)
      : Harness(factory, {.input_names = {"left", "right"}}, threads), test_(test) {}

  void send(std::size_t n) { event(test_.object(n), second(test_.items[n].time), test_.items[n].input); }

  Lines finish() {
    end();
    REQUIRE(out.late_events.size() + out.rejections.size() + static_cast<std::size_t>(out.overtaken) == 0);
    return out.events;
  }

 private:
  const Case& test_;
};

Lines run_in_order(const Case& test, const RuleOptions& options) {
  Trial trial{test, detector(options)};
  for (std::size_t n = 0; n < test.items.size(); ++n) trial.send(n);
  return trial.finish();
}

Lines run_in_order(const Case& test) { return run_in_order(test, options_for(test)); }

// Makes the matcher's rare paths common.
RuleOptions roughened(RuleOptions options, Dice& dice) {
  options.thresholds.unindexed_runs = dice.pick<std::size_t>({0, 0, 2});
  if (dice.one_in(4)) options.thresholds.automaton_bytes = 0;
  if (dice.one_in(8)) options.trace = "p";
  return options;
}

// The events are shuffled, with watermarks and restarts now and then.
Lines run_roughly(const Case& test, const Harness::Factory& factory, Dice& dice) {
  const auto threads = [&] { return dice.one_in(20) ? 3U : 1U; };
  Trial trial{test, factory, threads()};

  // Events of one time and one input have to keep their order.
  std::map<std::pair<int, std::size_t>, int> arrival;
  for (const Item& item : test.items) arrival[{item.time, item.input}] = item.time + dice.below(6);
  const auto arrival_of = [&](std::size_t n) { return arrival[{test.items[n].time, test.items[n].input}]; };
  std::vector<std::size_t> order(test.items.size());
  std::iota(order.begin(), order.end(), 0);
  sort_by(order, arrival_of);

  const int sparseness = 1 + dice.below(3);
  for (auto next = order.begin(); next != order.end(); ++next) {
    for (const std::size_t input : {0U, 1U}) {
      int earliest = test.items.back().time;
      for (auto n = next; n != order.end(); ++n) {
        if (test.items[*n].input == input) earliest = std::min(earliest, test.items[*n].time);
      }
      if (dice.one_in(sparseness)) trial.watermark(second(earliest), input);
    }
    if (dice.one_in(12)) trial.restart(threads());
    trial.send(*next);
  }
  return trial.finish();
}

Lines run_roughly(const Case& test, Dice& dice) {
  return run_roughly(test, detector(roughened(options_for(test), dice)), dice);
}

// Tries again if the pattern is one that the language refuses.
std::string accepted(const std::function<std::string()>& make_pattern) {
  while (true) {
    try {
      const std::string text = make_pattern();
      detector({.pattern = text})();
      return text;
    } catch (const UsageError&) {
      continue;
    }
  }
}

std::string random_pattern(Dice& dice) {
  PatternMaker maker{dice};
  return accepted([&] { return maker.make(); });
}

std::vector<Item> random_items(Dice& dice, int count) {
  std::vector<Item> items;
  for (int time = 0; count > 0; --count, time += dice.pick<int>({0, 1, 1, 1, 2, 4})) {
    const auto types = dice.pick<std::string>({"a", "a", "a", "b", "b", "b", "c", "c", "ab", "-"});
    const std::optional<int> v = dice.one_in(12) ? std::nullopt : std::optional{dice.below(3)};
    items.push_back({{types, time, v}, dice.one_in(5) ? 'q' : 'p', dice.one_in(2) ? 0U : 1U});
  }
  sort_by(items, [](const Item& item) { return std::pair{item.time, item.input}; });
  return items;
}

unsigned rounds(unsigned usual) {
  const char* const wanted = std::getenv("EP_TEST_ROUNDS");
  return wanted == nullptr ? usual : static_cast<unsigned>(std::stoul(wanted));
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
      "a as x -> b as y[v > x.v] -> b as z[v = y.v AND v > x.v]");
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
    for (Item& item : test.items) item.v = item.v ? std::optional{dice.below(12)} : std::nullopt;
    INFO("seed " << seed << ": " << test.describe());
    const Lines wanted = expected(test);
    REQUIRE(run_in_order(test, roughened(options_for(test), dice)) == wanted);
    REQUIRE(run_roughly(test, dice) == wanted);
  }
}

TEST_CASE("patterns that compare with one earlier value match as the brute force says") {
  std::size_t matches = 0;
  for (unsigned seed = 0; seed < rounds(1000) / 2; ++seed) {
    Dice dice{seed};
    Case test{accepted([&] { return comparing_one_value(dice); }), dice.one_in(2) ? 24 : 10,
              Lines{"", "skip", "every"}[seed % 3], random_items(dice, 60), dice.one_in(2)};
    for (Item& item : test.items) item.v = item.v ? std::optional{dice.below(12)} : std::nullopt;
    INFO("seed " << seed << ": " << test.describe());
    const Lines wanted = expected(test);
    REQUIRE(run_in_order(test, roughened(options_for(test), dice)) == wanted);
    REQUIRE(run_roughly(test, dice) == wanted);
    matches += wanted.size();
  }
  CHECK(matches > rounds(1000) / 2);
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
      "v + 9007199254740992 > x.v + 9007199254740992", "v > x.v AND v * x.v > 30");
  const std::string rest = GENERATE("", " -> 2 b[v < x.v + 8]", " then c", " not followed by c[v = 1]",
                                    " -> c[v = y.v]", " not followed by c[v BETWEEN y.v - 1 AND y.v]");
  for (unsigned seed = 0; seed < 3; ++seed) {
    Dice dice{seed};
    Case test{fmt::format("a as x -> b as y[{}]{}", condition, rest), 60, Lines{"every", "", "skip"}[seed],
              random_items(dice, 250)};
    for (Item& item : test.items) item.v = item.v ? std::optional{dice.below(12)} : std::nullopt;
    RuleOptions options = options_for(test);
    options.thresholds.unindexed_runs = SIZE_MAX;
    const Lines wanted = run_in_order(test, options);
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
  for (unsigned seed = 0; seed < 6; ++seed) {
    Dice dice{seed};
    Case test{std::string{">=2 times a as x"}.append(link).append(last), 25,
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
    RuleOptions options = options_for(test);
    options.thresholds.unindexed_runs = SIZE_MAX;
    const Lines wanted = run_in_order(test, options);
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
