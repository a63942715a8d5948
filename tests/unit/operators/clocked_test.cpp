// The operators with a clock: Batch, Throttle and Summarize.
#include <fmt/format.h>

#include <functional>
#include <random>

#include "operators/batch/batch.hpp"
#include "operators/summarize/summarize.hpp"
#include "operators/throttle/throttle.hpp"
#include "support/operator_support.hpp"

namespace ep::operators {
namespace {

using namespace std::chrono_literals;
using test::at;
using test::contains;
using test::Harness;
using test::Lines;
using Kind = Update::Kind;
using Times = std::vector<EventTime>;

constexpr auto kFinal = Summarize::Emit::kFinal;
constexpr auto kOverflow = static_cast<Port>(1);

TEST_CASE("a batch leaves when it is full, when its first event has waited, and at the end") {
  Harness harness{test::keyed<Batch>(Batch::Options{.count = 2, .timeout = 50ms})};
  for (const char* event : {R"({"n":1})", R"({"n":2})", R"({"n":3})"}) harness.event(event);
  harness.set_clock(49ms);
  CHECK(harness.out.events == Lines{R"({"events":[{"n":1},{"n":2}]})"});
  harness.set_clock(50ms);
  CHECK(harness.out.events.back() == R"({"events":[{"n":3}]})");
  harness.event(R"({"__ep":4})");
  harness.end(Ending::kStopped);
  CHECK(harness.out.events.back() == R"({"events":[{"_ep":4}]})");
}

TEST_CASE("an open batch holds back watermarks and idle records") {
  Harness harness{test::keyed<Batch>(Batch::Options{.count = 9, .timeout = 10s})};
  harness.event("{}", at(3s));
  harness.event("{}", at(2s));
  harness.watermark(at(5s));
  harness.idle(at(12s));
  CHECK((harness.out.watermarks == Times{at(2s)}));
  CHECK(harness.out.idles.empty());
  harness.idle(at(13s));
  CHECK((harness.out.times.at(0) == at(3s)));
  CHECK((harness.out.watermarks == Times{at(2s), at(5s)}));
  CHECK((harness.out.idles == Times{at(13s)}));
}

TEST_CASE("a batch leaves early rather than outgrow a record") {
  Harness harness{test::keyed<Batch>(Batch::Options{.count = 9, .max_record = 1000})};
  for (int i = 0; i < 3; ++i) harness.event(R"({"s":")" + std::string(400, 'x') + "\"}");
  harness.end();
  CHECK(harness.out.events.size() == 2);
}

TEST_CASE("the clock follows the stream unless it is chosen") {
  const auto has_wall_timer = [](Clock clock, bool live, std::optional<EventTime> time) {
    Harness harness{test::keyed<Batch>(Batch::Options{.count = 9, .timeout = 1s, .clock = clock}),
                    {.live = live}};
    harness.event("{}", time);
    harness.set_clock(1s);
    return !harness.out.events.empty();
  };
  CHECK_FALSE(has_wall_timer(Clock::kAutomatic, false, at(1s)));
  CHECK(has_wall_timer(Clock::kAutomatic, true, at(1s)));
  CHECK(has_wall_timer(Clock::kAutomatic, false, {}));
  CHECK(has_wall_timer(Clock::kWall, false, at(1s)));
  CHECK_FALSE(has_wall_timer(Clock::kEvent, true, at(1s)));
  CHECK_THROWS_AS(has_wall_timer(Clock::kEvent, false, {}), UsageError);
}

TEST_CASE("a throttle's window slides, and what overflows does not count") {
  Harness harness{
      test::keyed<Throttle>(Throttle::Options{.rate = "2", .overflow = kOverflow}, test::language())};
  for (const int millis : {0, 800, 999, 1000, 1799, 500, 1800}) {
    harness.event(fmt::format(R"({{"t":{}}})", millis), at(millis * 1ms));
  }
  harness.end();
  CHECK(harness.out.side[kOverflow] == Lines{R"({"t":800})", R"({"t":999})", R"({"t":1800})"});
}

TEST_CASE("each class forgets its least recently used dimensions") {
  Harness harness{test::keyed<Throttle>(
      Throttle::Options{.rate = "1", .class_name = "c", .dimensions = "d", .cardinality = "2"},
      test::language())};
  for (const char d : std::string{"abacab"}) {
    harness.event(fmt::format(R"({{"c":"x","d":"{}"}})", d));
    harness.event(R"({"c":7})");
  }
  harness.event(R"({"d":"a"})");
  harness.end();
  CHECK(harness.stats() ==
        R"({"overflow":7,"classes":{"x":{"pass":4,"overflow":2},"7":{"pass":1,"overflow":5}}})");
  CHECK_THAT(harness.out.rejections.at(0), contains("--class is NULL"));
  CHECK_THAT(harness.out.warnings.at(0), contains("shed 7 events"));
}

TEST_CASE("a rate is a whole number") {
  for (const char* rate : {"-1", "0.5", "NULL", "'fast'"}) {
    CHECK_THROWS_AS(Throttle({.rate = rate}, test::language()), UsageError);
  }
  Harness harness{test::keyed<Throttle>(Throttle::Options{.rate = "r"}, test::language())};
  for (const char* event : {"{}", R"({"r":0})", R"({"r":1.0})"}) harness.event(event);
  CHECK(harness.out.rejections.size() == 1);
  CHECK(harness.out.events == Lines{R"({"r":1.0})"});
}

Summarize::Options orders() {
  return {.key = "id",
          .complete_when = "s = 'done'",
          .updates = {{Kind::kSet, "n", "COALESCE(_summary.n, 0) + 1"}, {Kind::kLatest, "s", "s"}}};
}

TEST_CASE("for --latest and for each merged member, the newer event wins") {
  Summarize::Options options = orders();
  options.clock = Clock::kWall;
  options.updates.push_back({Kind::kMerge, "", "p.data"});
  options.updates.push_back({Kind::kSet, "a", "_summary.data.a"});
  Harness harness{test::keyed<Summarize>(options, test::language())};
  harness.event(R"({"id":1.0,"s":"new"})", at(5s));
  harness.event(R"({"id":1,"s":"newer","p":{"data":{"a":1.50,"gone":null}}})", at(5s));
  harness.event(R"({"id":1,"s":"bad","p":{"data":7}})", at(9s));
  harness.event(R"({"id":1,"s":"old","p":{"data":{"a":0,"b":2,"gone":3}}})", at(1s));
  CHECK(harness.out.events ==
        Lines{R"({"correlationId":1.0,"n":1,"s":"new","data":{}})",
              R"({"correlationId":1.0,"n":2,"s":"newer","data":{"a":1.50},"a":1.50})",
              R"({"correlationId":1.0,"n":3,"s":"newer","data":{"a":1.50,"b":2},"a":1.50})"});
  CHECK(harness.out.rejections.size() == 1);
}

TEST_CASE("a merged object may be wide") {
  Harness harness{test::keyed<Summarize>(
      Summarize::Options{.key = "id", .complete_when = "FALSE", .updates = {{Kind::kMerge, "", "d"}}},
      test::language())};
  std::string expected;
  for (int i = 0; i < 80; ++i) {
    harness.event(fmt::format(R"({{"id":1,"d":{{"m{}":{}}}}})", i % 40, i));
    if (i >= 40) expected += fmt::format(R"({}"m{}":{})", i > 40 ? "," : "", i % 40, i);
  }
  CHECK(harness.out.events.back() == R"({"correlationId":1,"d":{)" + expected + "}}");
}

TEST_CASE("a summary closes after its delay, on expiry or at the end") {
  Summarize::Options options = orders();
  options.delay = 5s;
  options.expire = 60s;
  options.emit = kFinal;
  Harness harness{test::keyed<Summarize>(options, test::language())};
  harness.event(R"({"id":"quiet"})");
  harness.event(R"({"id":"a","s":"done"})");
  harness.set_clock(4s);
  harness.event(R"({"id":"a","s":"done"})");
  CHECK(harness.out.events.empty());
  harness.set_clock(5s);
  CHECK(harness.out.events == Lines{R"({"correlationId":"a","n":2,"s":"done"})"});
  harness.event(R"({"id":"a"})");
  harness.set_clock(60s);
  CHECK(harness.out.events.back() == R"({"correlationId":"quiet","n":1,"incomplete":true})");

  const Ending ending = GENERATE(Ending::kComplete, Ending::kStopped, Ending::kCut);
  harness.end(ending);
  CHECK(harness.out.events.size() == (ending == Ending::kCut ? 2 : 3));
}

TEST_CASE("mistakes in a summary's members are refused up front") {
  const auto make = [](const Update& update) {
    Summarize::Options options = orders();
    options.updates.push_back(update);
    const Summarize summarize{options, test::language()};
  };
  CHECK_THROWS_WITH(make({Kind::kSet, "total", "_summary.totl"}), contains("did you mean total?"));
  CHECK_THROWS_AS(make({Kind::kSet, "correlationId", "1"}), UsageError);
  CHECK_THROWS_AS(make({Kind::kMerge, "", "p._ep"}), UsageError);
  CHECK_THROWS_AS(make({Kind::kMerge, "", "n"}), UsageError);
}

TEST_CASE("state that is released does not count against --max-state") {
  constexpr std::uint64_t kLimit = 100'000;
  Summarize::Options options = orders();
  options.expire = 5s;
  const Harness::Factory summarize = [&] { return make_keyed<Summarize>(kLimit, options, test::language()); };
  const Harness::Factory throttle = [&] {
    return make_keyed<Throttle>(kLimit, Throttle::Options{.rate = "1", .dimensions = "id"}, test::language());
  };
  for (const Harness::Factory& factory : {summarize, throttle}) {
    Harness harness{factory};
    const auto feed = [&](Duration start, Duration step) {
      for (int i = 0; i < 5000; ++i) {
        harness.event(fmt::format(R"({{"id":{}}})", i), at(start + i * step));
        harness.watermark(at(start + i * step));
      }
    };
    feed(0s, 1s);
    CHECK_THROWS_WITH(feed(5000s, 1us), contains("--max-state"));
  }
}

TEST_CASE("a throttle limits any number of keys, and forgets those whose window is empty") {
  Harness harness{
      test::keyed<Throttle>(Throttle::Options{.rate = "1", .dimensions = "id", .per = 1h}, test::language())};
  for (int i = 0; i < 6000; ++i) harness.event(fmt::format(R"({{"id":{}}})", i % 2000), at(i * 1ms));
  harness.watermark(at(2h));
  CHECK(harness.out.events.size() == 2000);
  CHECK(dynamic_cast<KeyedRunner&>(harness.op()).keys() == 0);
}

TEST_CASE("long integers are different classes") {
  Harness harness{test::keyed<Throttle>(Throttle::Options{.rate = "1", .class_name = "c"}, test::language())};
  for (const char last : {'1', '2'}) harness.event(R"({"c":)" + std::string(45, '9') + last + '}');
  CHECK(harness.out.events.size() == 2);
}

TEST_CASE("summaries close by event time, live or not, sorted or not") {
  Summarize::Options options = orders();
  options.expire = 10s;
  options.emit = kFinal;
  Harness harness{test::keyed<Summarize>(options, test::language()), {.live = GENERATE(false, true)}};
  for (const auto time : {1000s, 0s, 500s, 505s}) harness.event(R"({"id":1})", at(time));
  harness.end();
  CHECK((harness.out.times == std::vector<std::optional<EventTime>>{at(0s), at(505s), at(1000s)}));
}

TEST_CASE("no summary is late, even after a late event or one without a time") {
  Summarize::Options options = orders();
  options.emit = GENERATE(Summarize::Emit::kEvery, kFinal);
  Harness harness{test::keyed<Summarize>(options, test::language())};
  harness.event(R"({"id":1,"s":"done"})", at(1s));
  harness.event(R"({"id":2})", at(2s));
  harness.watermark(at(9s));
  harness.event(R"({"id":2,"s":"done"})");
  harness.watermark(at(20s));
  harness.event(R"({"id":3})", at(3s));
  harness.end();
  CHECK_THAT(harness.out.events.back(), contains(R"("correlationId":3)"));
  CHECK(harness.out.overtaken == 0);
}

using Maker = std::function<Harness::Factory(Clock)>;

std::vector<Maker> makers() {
  const auto summarize = [](Summarize::Emit emit) -> Maker {
    return [emit](Clock clock) {
      Summarize::Options options = orders();
      options.updates.push_back({Kind::kMerge, "", "d"});
      options.delay = 4s;
      options.expire = 12s;
      options.emit = emit;
      options.clock = clock;
      return test::keyed<Summarize>(options, test::language());
    };
  };
  const auto throttle = [](const std::optional<std::string>& cardinality) -> Maker {
    return [cardinality](Clock clock) {
      return test::keyed<Throttle>(Throttle::Options{.rate = "2",
                                                     .class_name = "s",
                                                     .dimensions = "id",
                                                     .cardinality = cardinality,
                                                     .per = 20s,
                                                     .clock = clock},
                                   test::language());
    };
  };
  return {summarize(kFinal), summarize(Summarize::Emit::kEvery), throttle("3"), throttle({}),
          [](Clock clock) {
            return test::keyed<Batch>(Batch::Options{.count = 4, .timeout = 3s, .clock = clock});
          }};
}

// Events that are up to 5s out of order and never late. A watermark follows every `spacing` of them, if any.
// A disturbed run is restarted now and then, each time with another number of threads.
test::RecordedOutput run(const Maker& make, Clock clock, unsigned seed, int spacing, bool disturbed) {
  std::mt19937 dice{seed};
  std::mt19937 disturbances{seed};
  Harness harness{make(clock)};
  for (int i = 0; i < 200; ++i) {
    const std::string object = fmt::format(R"({{"id":{},"s":"{}","d":{{"m{}":{}}}}})", dice() % 8,
                                           dice() % 5 ? "open" : "done", dice() % 3, i);
    if (clock == Clock::kWall) harness.set_clock(i * 700ms);
    harness.event(object, at(i * 1s + static_cast<int>(dice() % 6) * 1s));
    if (spacing > 0 && i % spacing == 0) harness.watermark(at((i + 1) * 1s));
    if (disturbed && disturbances() % 20 == 0) harness.restart(1 + disturbances() % 4);
  }
  harness.watermark(at(205s));
  harness.end();
  return harness.out;
}

TEST_CASE("on the event clock, results do not depend on watermarks, and no watermark overtakes one") {
  for (const Maker& make : makers()) {
    for (unsigned seed = 0; seed < 10; ++seed) {
      const test::RecordedOutput without = run(make, Clock::kEvent, seed, 0, false);
      for (const int spacing : {1, 7}) {
        const test::RecordedOutput with = run(make, Clock::kEvent, seed, spacing, false);
        REQUIRE(with.events == without.events);
        REQUIRE((with.times == without.times));
        REQUIRE(with.overtaken == 0);
        REQUIRE(with.watermarks.size() > 5);
        REQUIRE((with.watermarks.back() == at(205s)));
      }
    }
  }
}

TEST_CASE("an operator that is restarted at any point, with any number of threads, writes the same") {
  for (const Maker& make : makers()) {
    for (unsigned seed = 0; seed < 10; ++seed) {
      const Clock clock = seed % 2 == 0 ? Clock::kEvent : Clock::kWall;
      const test::RecordedOutput undisturbed = run(make, clock, seed, 3, false);
      const test::RecordedOutput resumed = run(make, clock, seed, 3, true);
      REQUIRE(resumed.events == undisturbed.events);
      REQUIRE((resumed.times == undisturbed.times));
      REQUIRE((clock == Clock::kWall || resumed.watermarks == undisturbed.watermarks));
      REQUIRE(resumed.warnings == undisturbed.warnings);
      REQUIRE(resumed.overtaken == 0);
    }
  }
}

}  // namespace
}  // namespace ep::operators
