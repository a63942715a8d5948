#include <algorithm>
#include <random>
#include <vector>

#include "connect/source/liveness.hpp"
#include "connect/source/watermark_plan.hpp"
#include "host/source/progress_line.hpp"
#include "support/catch.hpp"

namespace ep::source {
namespace {

using namespace std::chrono_literals;

constexpr EventTime at(Duration since_epoch) { return EventTime{since_epoch}; }

TEST_CASE("a forecast is never past an event that is still to come") {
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
    WatermarkPlan forecast = first.build();
    EventTime bound = kBeginningOfTime;
    for (std::size_t i = 0; i < times.size(); ++i) {
      const EventTime oldest = *std::min_element(times.begin() + static_cast<std::ptrdiff_t>(i), times.end());
      bound = forecast.take(i).value_or(bound);
      REQUIRE((most_steps > times.size() ? bound == oldest : bound <= oldest));
    }
    CHECK(bound >= at(333s));
  }
}

TEST_CASE("a promise takes the watermark no further than the newest event") {
  Lanes lanes{std::nullopt};
  const Lane lane = lanes.add();
  lanes.observe(lane, at(5s));
  lanes.promise(lane, at(60s));
  CHECK(lanes.watermark() == at(5s));
}

// Two partitions with a lateness of 1s, which become idle after 5s.
struct LiveSource {
  void event(Lane lane, EventTime time, std::optional<EventTime> produced = {}) {
    liveness.on_event(lane, produced);
    lanes.observe(lane, time);
    lanes.set_caught_up(lane, true);
    liveness.tick(now);
  }
  void wait(Duration duration) {
    for (const ProcessingTime until = now + duration; now < until;) liveness.tick(now += Liveness::kTick);
  }

  ProcessingTime now{1000s};
  Lanes lanes{1s};
  Lane a = lanes.add();
  Lane b = lanes.add();
  Liveness liveness{lanes, Timing{}, 1s, now};
};

TEST_CASE_METHOD(LiveSource, "a quiet partition stops holding the watermark back") {
  event(a, at(10s));
  wait(3s);
  event(b, at(20s));
  wait(1900ms);
  CHECK(lanes.watermark() == at(9s));
  wait(100ms);
  CHECK(lanes.watermark() == at(19s));
  CHECK_FALSE(liveness.take_idle_time());
  wait(3s);
  CHECK(liveness.take_idle_time() == at(24s));
}

TEST_CASE_METHOD(LiveSource,
                 "idle time counts from the Kafka timestamp, or is the wall clock before any event") {
  lanes.set_caught_up(a, true);
  lanes.set_caught_up(b, true);
  wait(5s);
  CHECK(liveness.take_idle_time() == at(1004s));
  event(a, at(10s), at(900s));
  wait(5s);
  CHECK(liveness.take_idle_time() == at(9s + 110s));
}

TEST_CASE_METHOD(LiveSource, "neither an outage nor a blocked output is silence") {
  event(a, at(10s));
  event(b, at(20s));
  liveness.tick(now += 60s);
  CHECK_FALSE(liveness.take_idle_time());

  wait(5s);
  CHECK(liveness.take_idle_time());
  lanes.set_caught_up(a, false);
  wait(60s);
  CHECK_FALSE(liveness.take_idle_time());
  lanes.set_caught_up(a, true);
  wait(4s);
  CHECK_FALSE(liveness.take_idle_time());
  wait(1s);
  CHECK(liveness.take_idle_time());
}

TEST_CASE("progress has the amount, the rate and the time left") {
  CHECK(describe_progress({120 * kMiB, 480 * kMiB}, 60.0 * kMiB) ==
        "120 MiB of 480 MiB (25%), 60 MiB/s, 6s left");
  CHECK(describe_progress({0, 10, false}, 0) == "0 of 10 messages (0%), 0/s");
}

}  // namespace
}  // namespace ep::source
