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
  Batch batch{{.count = 2, .timeout = 50ms}};
  Harness harness{batch};
  for (const char* event : {R"({"n":1})", R"({"n":2})", R"({"n":3})"}) harness.event(event);
  harness.set_clock(49ms);
  CHECK(harness.out.events == Lines{R"({"events":[{"n":1},{"n":2}]})"});
  harness.set_clock(50ms);
  CHECK(harness.out.events.back() == R"({"events":[{"n":3}]})");
  CHECK_FALSE(batch.deadline().has_value());
  harness.event(R"({"__ep":4})");
  harness.end(Ending::kStopped);
  CHECK(harness.out.events.back() == R"({"events":[{"_ep":4}]})");
}

TEST_CASE("an open batch holds back watermarks and idle records") {
  Batch batch{{.count = 9, .timeout = 10s}};
  Harness harness{batch};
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
  Batch batch{{.count = 9, .max_record = 1000}};
  Harness harness{batch};
  for (int i = 0; i < 3; ++i) harness.event(R"({"s":")" + std::string(400, 'x') + "\"}");
  harness.end();
  CHECK(harness.out.events.size() == 2);
}

TEST_CASE("the clock follows the stream unless it is chosen") {
  const auto has_wall_timer = [](Clock clock, bool live, std::optional<EventTime> time) {
    Batch batch{{.count = 9, .timeout = 1s, .clock = clock}};
    Harness{batch, {.live = live}}.event("{}", time);
    return batch.deadline().has_value();
  };
  CHECK_FALSE(has_wall_timer(Clock::kAutomatic, false, at(1s)));
  CHECK(has_wall_timer(Clock::kAutomatic, true, at(1s)));
  CHECK(has_wall_timer(Clock::kAutomatic, false, {}));
  CHECK(has_wall_timer(Clock::kWall, false, at(1s)));
  CHECK_FALSE(has_wall_timer(Clock::kEvent, true, at(1s)));
  CHECK_THROWS_AS(has_wall_timer(Clock::kEvent, false, {}), UsageError);
}

TEST_CASE("a throttle's window slides, and what overflows does not count") {
  Throttle throttle{{.rate = "2", .overflow = kOverflow}, test::language()};
  Harness harness{throttle};
  for (const int millis : {0, 800, 999, 1000, 1799, 500, 1800}) {
    harness.event(fmt::format(R"({{"t":{}}})", millis), at(millis * 1ms));
  }
  CHECK(harness.out.side[kOverflow] == Lines{R"({"t":999})", R"({"t":1799})", R"({"t":500})"});
}

TEST_CASE("each class forgets its least recently used dimensions") {
  Throttle throttle{{.rate = "1", .class_name = "c", .dimensions = "d", .cardinality = "2"},
                    test::language()};
  Harness harness{throttle};
  for (const char d : std::string{"abacab"}) {
    harness.event(fmt::format(R"({{"c":"x","d":"{}"}})", d));
    harness.event(R"({"c":7})");
  }
  harness.event(R"({"d":"a"})");
  harness.end();
  Stats stats;
  throttle.report(stats);
  CHECK(stats.json() ==
        R"({"overflow":7,"classes":{"x":{"pass":4,"overflow":2},"7":{"pass":1,"overflow":5}}})");
  CHECK_THAT(harness.out.rejections.at(0), contains("--class is NULL"));
  CHECK_THAT(harness.out.warnings.at(0), contains("shed 7 events"));
}

TEST_CASE("a rate is a whole number") {
  for (const char* rate : {"-1", "0.5", "NULL", "'fast'"}) {
    CHECK_THROWS_AS(Throttle({.rate = rate}, test::language()), UsageError);
  }
  Throttle throttle{{.rate = "r"}, test::language()};
  Harness harness{throttle};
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
  options.updates.push_back({Kind::kMerge, "", "p.data"});
  options.updates.push_back({Kind::kSet, "a", "_summary.data.a"});
  Summarize summarize{options, test::language()};
  Harness harness{summarize};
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
  Summarize summarize{{.key = "id", .complete_when = "FALSE", .updates = {{Kind::kMerge, "", "d"}}},
                      test::language()};
  Harness harness{summarize};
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
  Summarize summarize{options, test::language()};
  Harness harness{summarize};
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
  Summarize::Options options = orders();
  options.max_state = 10'000;
  options.expire = 5s;
  Summarize summarize{options, test::language()};
  Throttle throttle{
      {.rate = "1", .class_name = "c", .dimensions = "id", .cardinality = "5", .max_state = 10'000},
      test::language()};
  for (Operator* op : std::initializer_list<Operator*>{&summarize, &throttle}) {
    Harness harness{*op};
    for (int i = 0; i < 1000; ++i) harness.event(fmt::format(R"({{"id":{},"c":0}})", i), at(i * 1s));
    const auto flood = [&] {
      for (int i = 0; i < 1000; ++i) harness.event(fmt::format(R"({{"id":{0},"c":{0}}})", i), at(1000s));
    };
    CHECK_THROWS_WITH(flood(), contains("--max-state"));
  }
}

using Maker = std::function<std::unique_ptr<Operator>(Clock)>;

std::vector<Maker> makers() {
  const auto summarize = [](Summarize::Emit emit) -> Maker {
    return [emit](Clock clock) {
      Summarize::Options options = orders();
      options.updates.push_back({Kind::kMerge, "", "d"});
      options.delay = 4s;
      options.expire = 12s;
      options.emit = emit;
      options.clock = clock;
      return std::make_unique<Summarize>(options, test::language());
    };
  };
  return {summarize(kFinal), summarize(Summarize::Emit::kEvery),
          [](Clock clock) {
            return std::make_unique<Batch>(Batch::Options{.count = 4, .timeout = 3s, .clock = clock});
          },
          [](Clock clock) {
            const Throttle::Options options{.rate = "2",
                                            .class_name = "s",
                                            .dimensions = "id",
                                            .cardinality = "3",
                                            .per = 20s,
                                            .clock = clock};
            return std::make_unique<Throttle>(options, test::language());
          }};
}

// Events that are up to 5s out of order and never late. A watermark follows every `spacing` of them, if any.
test::RecordedOutput run(const Maker& make, Clock clock, unsigned seed, int spacing, bool restoring) {
  std::mt19937 dice{seed};
  std::unique_ptr<Operator> op = make(clock);
  test::RecordedOutput out;
  op->on_start({}, out);
  json::Fields fields;
  for (int i = 0; i < 200; ++i) {
    const std::string object = fmt::format(R"({{"id":{},"s":"{}","d":{{"m{}":{}}}}})", dice() % 8,
                                           dice() % 5 ? "open" : "done", dice() % 3, i);
    const ProcessingTime now{i * 700ms};
    op->projection().scan(object, fields);
    op->on_event(
        {.object = object, .time = at(i * 1s + static_cast<int>(dice() % 6) * 1s), .fields = &fields}, now,
        out);
    if (spacing > 0 && i % spacing == 0) op->on_watermark({at((i + 1) * 1s)}, now, out);
    if (dice() % 10 != 0 || !restoring) continue;
    const std::string state = test::saved_state(*op);
    op = make(clock);
    op->on_start({}, out);
    test::restore_state(*op, state);
  }
  op->on_watermark({at(205s)}, ProcessingTime{140s}, out);
  op->on_end(Ending::kComplete, out);
  return out;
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

TEST_CASE("an operator that is saved and restored at any point writes the same") {
  for (const Maker& make : makers()) {
    for (unsigned seed = 0; seed < 10; ++seed) {
      const Clock clock = seed % 2 == 0 ? Clock::kEvent : Clock::kWall;
      const test::RecordedOutput undisturbed = run(make, clock, seed, 3, false);
      const test::RecordedOutput resumed = run(make, clock, seed, 3, true);
      REQUIRE(resumed.events == undisturbed.events);
      REQUIRE((resumed.times == undisturbed.times && resumed.watermarks == undisturbed.watermarks));
      REQUIRE(resumed.warnings == undisturbed.warnings);
      REQUIRE(resumed.overtaken == 0);
    }
  }
}

}  // namespace
}  // namespace ep::operators
