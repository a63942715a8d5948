#include "operators/join/held_events.hpp"

#include <fmt/format.h>

#include <random>

#include "support/catch.hpp"

namespace ep::join {
namespace {

std::string sortable(unsigned value) { return fmt::format("s{:06}", value); }

HeldEvent with_value(unsigned value) {
  StateWriter bounds;
  bounds.flag(true);
  bounds.text(sortable(value));
  bounds.text({});
  StateWriter summary;
  summary.text(bounds.bytes());
  StateWriter data;
  data.text(summary.bytes());
  return {.data = std::string{data.bytes()}};
}

auto overlapping(unsigned low, unsigned high) {
  return [low = sortable(low), high = sortable(high)](const Bounds& bounds) {
    return bounds.values[0].low <= high && bounds.values[0].high >= low;
  };
}

template <typename Test>
std::vector<std::size_t> find_all(HeldEvents& events, const Test& may_match) {
  std::vector<std::size_t> found;
  events.search(0, {}, may_match, [&](std::size_t position) {
    found.push_back(position);
    return true;
  });
  std::ranges::sort(found);
  return found;
}

TEST_CASE("a search finds what a scan finds while events come, retire and go") {
  std::mt19937 random{1};
  HeldEvents events;
  for (unsigned round = 0; round < 6000; ++round) {
    events.push_back(with_value(random() % 1000));
    if (random() % 2 == 0) events.retire(events.begin() + (random() % (events.end() - events.begin())));
    while (events.end() - events.begin() > 666 - ((round % 2000) / 3)) events.pop_front();
    if (round % 10 != 0) continue;

    const auto is_near = overlapping(round % 990, (round % 990) + 20);
    std::vector<std::size_t> scanned;
    for (std::size_t i = events.begin(); i < events.end(); ++i) {
      const std::optional<Bounds> bounds = bounds_in(events[i].summary(), 0);
      if (bounds && is_near(*bounds)) scanned.push_back(i);
    }
    REQUIRE(find_all(events, is_near) == scanned);
  }
}

TEST_CASE("a search looks at few of the events that cannot match, however their values are mixed") {
  HeldEvents events;
  for (unsigned i = 0; i < 10'007; ++i) events.push_back(with_value(i * 4001 % 10'007));
  int looks = 0;
  const auto is_wanted = [&](const Bounds& bounds) {
    ++looks;
    return overlapping(8002, 8002)(bounds);
  };
  find_all(events, is_wanted);
  looks = 0;
  CHECK(find_all(events, is_wanted) == std::vector<std::size_t>{2});
  CHECK(looks < 150);
}

}  // namespace
}  // namespace ep::join
