// What the two detectors do besides matching: warnings, memory, and rules that change between runs.
#include <fmt/format.h>

#include "operators/detect/detect.hpp"
#include "operators/detect/rules/rule_set.hpp"
#include "support/operator_support.hpp"

namespace ep::test {
namespace {

using namespace std::chrono_literals;

detect::RuleOptions rule(const std::string& name, const std::string& pattern) {
  return {name, pattern, 10s, {.type = "type", .keys = {"id"}}};
}

Harness::Factory one_pattern(const std::string& pattern, std::uint64_t max_state = UINT64_MAX) {
  return [=] {
    return make_keyed<detect::Detect>(max_state, language(), rule("", pattern), Needs::Idle::kAsWatermark);
  };
}

void send(Harness& harness, std::string_view type, int id, Duration time) {
  harness.event(fmt::format(R"({{"type":"{}","id":{}}})", type, id), at(time));
}

TEST_CASE("a live stream need not end for a misspelt type to be pointed out") {
  Harness harness{one_pattern("order not followed by shipment"), {.live = true}};
  send(harness, "Order", 1, 1s);
  for (auto now = 1s; now <= 10s; ++now) harness.set_clock(now);
  CHECK(harness.out.warnings ==
        Lines{"warning: the type order has not occurred so far; did you mean Order?"});
}

TEST_CASE("an open order takes less than 160 bytes") {
  constexpr int kOrders = 20'000;
  Harness harness{one_pattern("order not followed by shipment", 160 * kOrders)};
  for (int id = 0; id < kOrders; ++id) {
    send(harness, "order", id, id * 1us);
    if (id % 100 == 99) harness.watermark(at((id + 1) * 1us));
  }
  CHECK(dynamic_cast<KeyedRunner&>(harness.op()).keys() == kOrders);
}

TEST_CASE("a match may start in the first year or in the last") {
  Harness harness{one_pattern("order followed by shipment")};
  for (const EventTime time : {kFirstTime, kLastTime - 1s}) {
    send(harness, "order", 1, time.time_since_epoch());
    send(harness, "shipment", 1, time.time_since_epoch() + 1s);
  }
  harness.end();
  REQUIRE(harness.out.events.size() == 2);
  CHECK_THAT(harness.out.events[0], contains(R"("startPatternMatchTime":"0001-01-01T00:00:00.000Z")"));
  CHECK_THAT(harness.out.events[1], contains(R"("startPatternMatchTime":"9999-12-31T23:59:58.999999999Z")"));
}

// Gives one key 3,000 events of the types a, b and c in turn, with a small part of the usual limit on work.
RecordedOutput run_crowded(const std::string& pattern, bool is_live = false) {
  detect::RuleOptions options = rule("", pattern);
  options.max_tests = 25;
  options.at_end = detect::AtEnd::kFire;
  Harness harness{keyed<detect::Detect>(language(), options, Needs::Idle::kAsWatermark), {.live = is_live}};
  for (int n = 0; n < 3000; ++n) {
    harness.event(fmt::format(R"({{"type":"{}","id":1,"n":{},"v":{}}})", "abc"[n % 3], n, 10 + (n % 7)),
                  at(1s));
  }
  harness.event(R"({"type":"b","id":1,"n":3000,"v":99})", at(1s));
  harness.event(R"({"type":"z","id":1,"n":0,"v":99})", at(1s));
  harness.end();
  return harness.out;
}

TEST_CASE("conditions that are look-ups stay within the limit on work") {
  const std::string pattern =
      GENERATE(">=3 times a -> b[v > 3 * AVG(a.v)]", ">=3 times a -> b[v > 3 * MEDIAN(a.v)]",
               ">=3 times a -> b[ABS(v - AVG(a.v)) / STDDEV(a.v) > 9 OR v < 0]",
               ">=3 times a -> b[v / FIRST(a.v) > 3]", ">=3 times a -> b[v > 4 * COUNT(DISTINCT a.v) + 9]",
               "a -> b[n > a.n AND v > 50]", "a -> b[id = a.id AND n > a.n + 2998]",
               "a -> b[n > a.n AND n + v > a.n + 3090]", "a -> b[n - a.n > 2998]",
               "a -> b[n BETWEEN a.n + 2999 AND a.n + 3099]", "a -> b[n > a.n] -> z[n < b.n]",
               "a -> b[n > a.n] then z", "a -> b[n > a.n] -> c[n > b.n] -> z[n < c.n]",
               "a -> b[n > a.n] not followed by y", "a -> b not followed by c[n = b.n]",
               "a -> b[n BETWEEN a.n + 2999 AND a.n + 3099] not followed by y",
               "a -> b[v * (a.n + 1) > 270000]", "a -> b[ABS(n - a.n) > 2998]",
               "a -> b[(1800000000000000000 + n * 1000000000 - a.n * 1000000000) / 1e9 > 1800002998.5]",
               "a -> b[(n - a.n) / (a.n + 1) > 2998]", "a -> b[n NOT BETWEEN a.n - 2998 AND a.n + 2998]",
               "a -> b[n > a.n + 3000 OR v > 50]", "a -> b[CAST(n AS STRING) > a.n + 2998]",
               ">=60 times a -> >=60 times b -> z", ">=3 times a -> b[v > 3 * AVG(a.v)] -> z",
               ">=3 times a -> b[v > 3 * AVG(a.v)] not followed by c");
  INFO(pattern);
  const RecordedOutput out = run_crowded(pattern);
  CHECK(out.events.size() == 1);
  CHECK(std::ranges::none_of(
      out.warnings, [](const std::string& text) { return text.find("slows") != std::string::npos; }));
}

TEST_CASE("a pattern that would crawl fails the run with the reason") {
  const auto [pattern, reason] = GENERATE(table<std::string, std::string>(
      {{"3 times a -> b[n < 0 * SUM(a.n)]", "aggregate over `>=N times`"},
       {">=3 times a -> b[v > 9 * SQRT(AVG(a.v))]", "ep-aggregate --rolling"},
       {">=3 times a -> b[ARRAY_CONTAINS(ARRAY_AGG(a.n), n)]", "ep-aggregate --rolling"},
       {"a -> b[GREATEST(n, a.n) < 0]", "a finer key"},
       {"2000 times a or 2000 times b or 2000 times c", "lower counts"},
       {"a not followed by (b -> c[n = b.n])", "a finer key"},
       {"a -> b -> z[n = a.n AND v = b.n]", "one for each combination"}}));
  INFO(pattern);
  CHECK_THROWS_WITH(run_crowded(pattern), contains("the key 1 would take too long") && contains(reason));
}

TEST_CASE("an event is rejected for a partial match that it cannot be compared with, among however many") {
  Harness harness{one_pattern("a -> b[v > a.v] -> c[v < b.v]")};
  for (int v = 0; v < 50; ++v) harness.event(fmt::format(R"({{"type":"a","id":1,"v":{}}})", v), at(1s));
  harness.event(R"({"type":"a","id":1,"v":"x"})", at(1s));
  for (int b = 0; b < 3; ++b) harness.event(R"({"type":"b","id":1,"v":99})", at(1s));
  harness.end();
  CHECK(harness.out.rejections.size() == 3);
}

TEST_CASE("on a live stream it gets one warning instead, and its match") {
  const RecordedOutput out = run_crowded("a -> b[GREATEST(v * (a.n + 1), 0) > 270000]", /*is_live=*/true);
  REQUIRE(out.warnings.size() == 1);
  CHECK_THAT(out.warnings[0], contains("the key 1 slows the run down"));
  CHECK(out.events.size() == 1);
}

// Runs `rules`, which may be changed before a restart.
struct ChangingRules {
  std::vector<detect::RuleEntry> rules;
  Harness harness{[this] {
    return make_keyed<detect::RuleSet>(UINT64_MAX, language(), std::make_shared<detect::RuleSet::Plan>(rules),
                                       Needs::Idle::kAsWatermark);
  }};

  // Returns the rule and the key of each match.
  Lines finish() {
    harness.watermark(at(100s));
    harness.end();
    Lines matches;
    for (const std::string& match : harness.out.events)
      matches.push_back(match.substr(0, match.find(",\"patternMatchTime")));
    return matches;
  }
};

TEST_CASE("an event of no rule's type parts two others, whenever the first of them is read") {
  ChangingRules run{{{rule("adjacent", "login then transfer")}}};
  // With several threads, the events and the watermark after them are one batch.
  run.harness.restart(2);
  send(run.harness, "other", 1, 2s);
  run.harness.watermark(at(1s));
  run.harness.flush();
  send(run.harness, "other", 2, 2s);
  for (const int id : {1, 2, 3, 4}) send(run.harness, "login", id, 1s);
  run.harness.watermark(at(3s));
  run.harness.restart(2);
  send(run.harness, "other", 3, 4s);
  run.harness.watermark(at(5s));
  run.harness.flush();
  for (const int id : {1, 2, 3, 4}) send(run.harness, "transfer", id, 6s);
  CHECK(run.finish() == Lines{R"({"rule":"adjacent","contextKey":4)"});
}

TEST_CASE("a rule keeps its state and its waiting events while others come, change and go") {
  const std::string unshipped = "order not followed by shipment";
  ChangingRules run{{{rule("gone", unshipped)}, {rule("kept", unshipped)}, {rule("changed", unshipped)}}};
  send(run.harness, "order", 1, 1s);
  run.harness.watermark(at(2s));
  send(run.harness, "order", 2, 3s);
  run.rules = {{rule("new", unshipped)},
               {rule("changed", "order not followed by refund")},
               {rule("kept", "order NOT followed by  shipment")}};
  run.harness.restart(2);
  send(run.harness, "order", 3, 4s);
  CHECK(run.finish() == Lines{R"({"rule":"kept","contextKey":1)", R"({"rule":"kept","contextKey":2)",
                              R"({"rule":"new","contextKey":3)", R"({"rule":"changed","contextKey":3)",
                              R"({"rule":"kept","contextKey":3)"});
  CHECK(run.harness.out.warnings ==
        Lines{"rule changed: it is new or has changed, so it has started without partial matches",
              "rule new: it is new or has changed, so it has started without partial matches"});
}

TEST_CASE("a new rule fires no absence for an event that was read before it came") {
  ChangingRules run{{{rule("other", "refund")}}};
  send(run.harness, "shipment", 1, 5s);
  run.rules.push_back({rule("new", "order not followed by shipment")});
  run.harness.restart();
  run.harness.restart();
  send(run.harness, "order", 1, 4s);
  send(run.harness, "order", 2, 6s);
  CHECK(run.finish() == Lines{R"({"rule":"new","contextKey":2)"});
}

TEST_CASE("a rule that was away does not find its old state") {
  const detect::RuleEntry unshipped{rule("away", "order not followed by shipment")};
  ChangingRules run{{unshipped, {rule("other", "order followed by refund")}}};
  send(run.harness, "order", 1, 1s);
  run.harness.watermark(at(2s));
  run.rules.erase(run.rules.begin());
  run.harness.restart();
  send(run.harness, "shipment", 1, 3s);
  run.rules.push_back(unshipped);
  run.harness.restart();
  send(run.harness, "refund", 1, 4s);
  CHECK(run.finish() == Lines{R"({"rule":"other","contextKey":1)"});
}

}  // namespace
}  // namespace ep::test
