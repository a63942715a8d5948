#include <algorithm>
#include <random>
#include <vector>

#include "connect/source/idle_clock.hpp"
#include "connect/source/input_paths.hpp"
#include "connect/source/live_pipe_detector.hpp"
#include "connect/source/stall_detector.hpp"
#include "connect/source/watermark_plan.hpp"
#include "host/source/progress_line.hpp"
#include "support/catch.hpp"

namespace ep::source {
namespace {

using namespace std::chrono_literals;

constexpr EventTime at(Duration since_epoch) { return EventTime{since_epoch}; }

TEST_CASE("a watermark plan is never past an event that is still to come") {
  std::mt19937 random{1};
  for (const std::size_t most_steps : {2U, 9U, 5000U}) {
    std::vector<EventTime> times;
    WatermarkPlan::Builder first{most_steps};
    WatermarkPlan::Builder second{most_steps};
    for (int i = 0; i < 1000; ++i) {
      times.push_back(at(1s * (i + static_cast<int>(random() % 50))));
      (i < 333 ? first : second).add(static_cast<std::uint64_t>(i < 333 ? i : i - 333), times.back());
    }
    first.append(second, 333);
    WatermarkPlan plan = first.build();
    EventTime bound = kBeginningOfTime;
    for (std::size_t i = 0; i < times.size(); ++i) {
      const EventTime oldest = *std::min_element(times.begin() + static_cast<std::ptrdiff_t>(i), times.end());
      bound = plan.take(i).value_or(bound);
      REQUIRE((most_steps > times.size() ? bound == oldest : bound <= oldest));
    }
    CHECK(bound >= at(333s));
  }
}

TEST_CASE("the combined watermark of many members is that of a plain search") {
  std::mt19937 random{2};
  Watermarks marks;
  EventTime expected = kBeginningOfTime;
  for (int step = 0; step < 3000; ++step) {
    if (step % 40 == 0) marks.add();
    const Watermarks::Member member = random() % marks.size();
    const auto action = random() % 100;
    if (action < 60) marks.advance(member, at(1s * (step / 10 + static_cast<int>(random() % 20))));
    if (action >= 60 && action < 95) marks.set_idle(member);
    if (action == 95) marks.end(member);
    if (action > 95) marks.wake(member);

    std::optional<Watermarks::Member> behind;
    EventTime greatest = kBeginningOfTime;
    for (Watermarks::Member i = 0; i < marks.size(); ++i) {
      greatest = std::max(greatest, marks.of(i));
      if (!marks.is_idle(i) && !marks.has_ended(i) && (!behind || marks.of(i) < marks.of(*behind)))
        behind = i;
    }
    expected = std::max(expected, behind ? marks.of(*behind) : greatest);
    REQUIRE(marks.holding_back() == behind);
    REQUIRE(marks.combined() == expected);
  }
}

TEST_CASE("a promise takes the watermark no further than the newest event") {
  SplitWatermarks splits{{}, false};
  const SplitId split = splits.add();
  splits.observe(split, at(5s));
  splits.promise(split, at(60s));
  CHECK(splits.watermark() == at(5s));
}

// Its splits become idle after 5s.
struct LiveSource {
  explicit LiveSource(Lateness lateness) : splits{lateness, true} {}

  void event(SplitId split, EventTime time, std::optional<EventTime> produced = {}) {
    clock.on_event(split, produced);
    stalls.on_event(split);
    splits.observe(split, time);
    splits.set_caught_up(split, true);
    clock.tick(now += 20ms);
  }
  void backlog_event(SplitId split, EventTime time, EventTime produced) {
    splits.limit_backlog(split, time);
    event(split, time, produced);
    splits.end_backlog(split);
  }
  void wait(Duration duration) {
    for (const ProcessingTime until = now + duration; now < until;) {
      if (const auto found = stalls.pass_time(clock.tick(now += IdleClock::kTick))) stalled.push_back(*found);
    }
  }
  std::optional<EventTime> idle_time() { return clock.take_idle_time(at(now.time_since_epoch())); }

  ProcessingTime now{100'000s};
  SplitWatermarks splits;
  SplitId a = splits.add();
  IdleClock clock{splits, 5s, now};
  StallDetector stalls{splits};
  std::vector<StallDetector::Stall> stalled;
};

struct TwoPartitions : LiveSource {
  TwoPartitions() : LiveSource{{Lateness::Kind::kDuration, 1s}} {}
  SplitId b = splits.add();
};

struct AdaptiveSource : LiveSource {
  AdaptiveSource() : LiveSource{{}} {}
  void events(std::initializer_list<int> seconds) {
    for (const int second : seconds) event(a, at(1s * second));
  }
};

TEST_CASE_METHOD(TwoPartitions, "a quiet partition stops holding the watermark back") {
  event(a, at(10s));
  wait(3s);
  event(b, at(20s));
  wait(1900ms);
  CHECK(splits.watermark() == at(9s));
  wait(100ms);
  CHECK(splits.watermark() == at(19s));
  CHECK_FALSE(idle_time());
  wait(3s);
  CHECK(idle_time() == at(24s));
  CHECK(stalled.empty());
}

TEST_CASE_METHOD(TwoPartitions,
                 "idle time counts from the Kafka timestamp, and stays behind the wall clock") {
  splits.set_caught_up(a, true);
  splits.set_caught_up(b, true);
  wait(5s);
  CHECK(idle_time() == at(100'004s));
  backlog_event(a, at(10s), at(99'900s));
  wait(5s);
  CHECK(idle_time() == at(9s + 110s + 20ms));
  backlog_event(a, at(100'000s), at(99'900s));
  wait(5s);
  CHECK(idle_time() == at(now.time_since_epoch() - 1s));
}

TEST_CASE_METHOD(AdaptiveSource, "the results of another pipeline are not late on a quiet topic") {
  splits.set_caught_up(a, true);
  const auto wall = [&] { return at(now.time_since_epoch()); };
  if (GENERATE(false, true)) backlog_event(a, wall() - 1h, wall() - 1h);
  for (const Duration delay : {Duration{6s}, Duration{7s}, Duration{5s}, Duration{7s}}) {
    wait(1min);
    const EventTime idle = idle_time().value();
    CHECK(idle < wall() - delay);
    CHECK(idle > wall() - 13s);
    event(a, wall() - delay, wall() - delay);
  }
}

TEST_CASE_METHOD(AdaptiveSource, "idle time catches up with a writer that is back") {
  const auto wall = [&] { return at(now.time_since_epoch()); };
  const auto delay_of_others = GENERATE(0s, 40s);
  const EventTime stopped = wall();
  splits.set_limit(stopped);
  if (delay_of_others > 0s) event(a, stopped - delay_of_others, stopped - delay_of_others);
  splits.set_caught_up(a, true);
  wait(2min);
  CHECK(idle_time() == stopped);
  event(a, stopped + 1s, stopped + 1s);
  splits.set_limit(wall());
  wait(6s);
  const EventTime idle = idle_time().value();
  CHECK(idle < wall() - delay_of_others);
  CHECK(idle > wall() - delay_of_others - 7s);
}

TEST_CASE_METHOD(TwoPartitions, "neither an outage nor a blocked output is silence") {
  event(a, at(10s));
  event(b, at(20s));
  clock.tick(now += 60s);
  CHECK_FALSE(idle_time());

  wait(5s);
  CHECK(idle_time());
  splits.set_caught_up(a, false);
  wait(60s);
  CHECK_FALSE(idle_time());
  splits.set_caught_up(a, true);
  wait(4s);
  CHECK_FALSE(idle_time());
  wait(1s);
  CHECK(idle_time());
}

TEST_CASE_METHOD(TwoPartitions, "frozen time moves neither with events nor with the clock") {
  event(a, at(10s));
  event(b, at(10s));
  CHECK(splits.watermark() == at(9s));
  splits.set_frozen(true);
  event(a, at(30s));
  wait(10s);
  CHECK(splits.watermark() == at(9s));
  CHECK_FALSE(idle_time());
  event(b, at(12s));
  splits.set_frozen(false);
  CHECK(splits.watermark() == at(11s));
}

TEST_CASE_METHOD(TwoPartitions, "the watermark stays behind what a backlog still holds") {
  event(b, at(1000s));
  splits.limit_backlog(a, at(10s));
  event(a, at(500s));
  CHECK(splits.watermark() == at(10s));
  wait(6s);
  CHECK_FALSE(idle_time());
  splits.end_backlog(a);
  CHECK(splits.watermark() == at(499s));
}

TEST_CASE_METHOD(TwoPartitions, "an empty partition does not make a large backlog pile up downstream") {
  splits.set_caught_up(b, true);
  splits.limit_backlog(a, at(50s));
  for (const EventTime expected : {kBeginningOfTime, at(50s)}) {
    for (int i = 0; i < 60'000; ++i) splits.note_activity(a);
    event(a, at(100s));
    CHECK(splits.watermark() == expected);
  }
}

TEST_CASE_METHOD(TwoPartitions, "the split that holds time back is named once") {
  SECTION("it has more to read") {
    event(b, at(20s));
    wait(60s);
    REQUIRE(stalled.size() == 1);
    CHECK((stalled[0].split == a && !stalled[0].behind));
  }
  SECTION("its clock is slow") {
    for (int i = 0; i < 60; ++i) {
      event(a, at(1s * (i + 600)));
      event(b, at(1s * i));
      wait(1s);
    }
    REQUIRE(stalled.size() == 1);
    CHECK((stalled[0].split == b && stalled[0].behind == Duration{600s}));
  }
}

TEST_CASE_METHOD(AdaptiveSource, "the lateness follows the disorder up to its ceiling, and back") {
  events({1000, 1001, 999});
  CHECK(splits.watermark() == at(996s));
  events({961, 962});
  CHECK((splits.lateness() == 60s));
  events({1050, 995});
  CHECK(splits.watermark() == at(996s));
  events({751, 752});
  CHECK((splits.lateness() == AdaptiveLateness::kCeiling));
  for (int i = 0; i < 9000; ++i) events({1050 + i});
  CHECK((splits.lateness() == 5s));
}

TEST_CASE_METHOD(AdaptiveSource, "one stray event neither stalls time nor pushes it on") {
  const int stray = GENERATE(0, 900, 1100, 90'000);
  events({1000, 1001, stray});
  CHECK(splits.watermark() == at(996s));
  events({1002});
  CHECK(splits.watermark() == at(997s));
}

TEST_CASE_METHOD(AdaptiveSource, "a leap counts once another event follows it, or none does") {
  events({1000, 1001, 5000, 5001});
  CHECK(splits.watermark() == at(4996s));
  events({9000});
  wait(5s);
  CHECK(idle_time() == at(9000s));
}

TEST_CASE_METHOD(AdaptiveSource, "disorder that is seen while warming up makes nothing late") {
  splits.set_warming_up(true);
  events({1000, 1001});
  CHECK(splits.watermark() == kBeginningOfTime);
  events({961, 962});
  splits.set_warming_up(false);
  CHECK(splits.watermark() == at(941s));
}

TEST_CASE_METHOD(AdaptiveSource, "a producer that is ahead of another counts as disorder") {
  events({1000, 1001, 1040, 1002, 1041, 1003, 1042, 1043});
  CHECK(splits.watermark() <= at(1004s));
}

TEST_CASE_METHOD(AdaptiveSource,
                 "events that come in batches teach a lateness that covers the idle records") {
  events({1000, 1001});
  wait(20s);
  CHECK(idle_time() == at(1016s));
  events({1002, 1003});
  CHECK((splits.lateness() == 30s));
}

TEST_CASE("a pipe is live once its events have stayed near the wall clock") {
  const EventTime wall = at(100'000s);
  LivePipeDetector pipe;
  const auto is_live_after = [&](std::initializer_list<Duration> ages, Duration wait) {
    for (const Duration age : ages) pipe.observe(wall - age, wall);
    pipe.pass_time(wait);
    return pipe.is_live();
  };
  CHECK_FALSE(is_live_after({0s, 1s}, 4s));
  CHECK_FALSE(is_live_after({1h, 1h}, 1h));
  CHECK_FALSE(is_live_after({0s}, 6s));
  CHECK(is_live_after({1h, 30s}, 0s));
}

TEST_CASE("the names that rotation gives") {
  for (const char* name : {"app.log.1", "app.log.12.gz", "app.log-20260101", "app.log.2026-01-01_10.zst",
                           "app.1.log", "app-2026-01-01T10-00-00.000.log.gz"}) {
    CHECK(is_rotated_name(name, "app.log"));
  }
  for (const char* name :
       {"app.log", "app-2.log", "app2.log", "app.log.lock", "app-errors.log", "app.log.1.tmp"}) {
    CHECK_FALSE(is_rotated_name(name, "app.log"));
  }
}

TEST_CASE("progress has the amount, the rate and the time left") {
  CHECK(describe_progress({120 * kMiB, 480 * kMiB}, 60.0 * kMiB) ==
        "120 MiB of 480 MiB (25%), 60 MiB/s, 6s left");
  CHECK(describe_progress({0, 10, false}, 0) == "0 of 10 messages (0%), 0/s");
}

}  // namespace
}  // namespace ep::source
