#include "host/source/checkpoint_schedule.hpp"

#include "support/catch.hpp"

namespace ep::source {
namespace {

using namespace std::chrono_literals;

constexpr ProcessingTime wall(Duration since_start) { return ProcessingTime{since_start}; }

TEST_CASE("checkpoints keep to their schedule, however long each takes") {
  CheckpointSchedule schedule{10s, false, wall(0s)};
  CHECK_FALSE(schedule.tick(wall(10s - 1ns)));
  CHECK(schedule.tick(wall(10s)));
  schedule.on_checkpoint(wall(13s));
  CHECK_FALSE(schedule.tick(wall(20s - 1ns)));
  CHECK(schedule.tick(wall(20s)));
}

TEST_CASE("a delay is made up for, with half an interval between checkpoints") {
  CheckpointSchedule schedule{10s, false, wall(0s)};
  schedule.on_checkpoint(wall(27s));
  for (const Duration due : {32s, 37s, 42s, 50s, 60s}) {
    CHECK((schedule.due() == wall(due)));
    schedule.on_checkpoint(wall(due));
  }
}

TEST_CASE("a restarted schedule is due at once, and counts from there") {
  CheckpointSchedule schedule{10s, false, wall(0s)};
  schedule.restart(wall(3s));
  CHECK(schedule.tick(wall(3s)));
  schedule.on_checkpoint(wall(3s));
  CHECK((schedule.due() == wall(13s)));
}

TEST_CASE("a source with a backlog puts a checkpoint off") {
  CheckpointSchedule schedule{10s, true, wall(0s)};
  schedule.on_checkpoint(wall(10s));
  CHECK_FALSE(schedule.tick(wall(20s)));
  SECTION("until it has done enough work") {
    int ticks = 2;
    while (!schedule.tick(wall(20s))) ++ticks;
    CHECK(ticks == CheckpointSchedule::kTicksPerCheckpoint);
  }
  SECTION("until it has caught up") {
    schedule.on_caught_up();
    CHECK(schedule.tick(wall(20s)));
  }
  SECTION("but not for long") { CHECK(schedule.tick(wall(20s + CheckpointSchedule::kLongestDeferral))); }
}

}  // namespace
}  // namespace ep::source
