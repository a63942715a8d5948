#include "operators/join/held_events.hpp"

#include <random>

#include "support/catch.hpp"

namespace ep::join {
namespace {

HeldEvent with_value(double value) { return {.bounds = {{{{value, value}, {}}}}}; }

TEST_CASE("a search finds what a scan finds while events come, retire and go") {
  std::mt19937 random{1};
  HeldEvents events;
  for (int round = 0; round < 6000; ++round) {
    events.push_back(with_value(static_cast<double>(random() % 1000)));
    if (random() % 2 == 0) events.retire(events.begin() + (random() % (events.end() - events.begin())));
    while (events.end() - events.begin() > 700 - (round % 2000) / 3U) events.pop_front();
    if (round % 10 != 0) continue;

    const auto is_high = [least = 990.0 + (round % 11)](const Bounds& bounds) {
      return bounds.values[0].high >= least;
    };
    std::vector<std::size_t> scanned;
    std::vector<std::size_t> found;
    for (std::size_t i = events.begin(); i < events.end(); ++i) {
      if (is_high(events[i].bounds)) scanned.push_back(i);
    }
    for (std::size_t i = events.begin(); (i = events.find(i, is_high)) != events.end(); ++i)
      found.push_back(i);
    REQUIRE(found == scanned);
  }
}

TEST_CASE("a search looks at few of the events that cannot match") {
  HeldEvents events;
  for (int i = 0; i < 100'000; ++i) events.push_back(with_value(i == 77'777 || i < 50'000 ? 1 : 0));
  for (std::size_t i = 0; i < 50'000; ++i) events.retire(i);
  int looks = 0;
  const auto is_set = [&](const Bounds& bounds) {
    ++looks;
    return bounds.values[0].high > 0;
  };
  CHECK(events.find(1, is_set) == 77'777);
  CHECK(looks < 400);
}

}  // namespace
}  // namespace ep::join
