#include "host/flink/waiting_arrivals.hpp"

#include <algorithm>
#include <random>
#include <string>
#include <tuple>

#include "support/catch.hpp"

namespace ep::flink {
namespace {

// The time, the origin, and the number of the arrival, which is also its payload and its key.
using Pushed = std::tuple<EventTime, std::string, int>;

EventTime second(std::uint64_t count) { return EventTime{std::chrono::seconds{count}}; }

Pushed copy_of(const WaitingArrivals::Arrival& arrival) {
  REQUIRE(arrival.key.bytes == arrival.payload);
  return {arrival.time, std::string{arrival.origin}, std::stoi(std::string{arrival.payload})};
}

TEST_CASE("arrivals leave by time, origin and turn, and a round never parts those of one time") {
  std::mt19937_64 random{1};
  WaitingArrivals waiting;
  std::vector<Pushed> pushed;
  std::vector<Pushed> taken;
  std::uint64_t rounds = 0;
  constexpr std::uint64_t kAdvances = 4;
  for (std::uint64_t advance = 1; advance <= kAdvances; ++advance) {
    for (int i = 0; i < 9000; ++i) {
      const auto& [time, origin, number] = pushed.emplace_back(
          second(10 * (advance - 1) + random() % 20), std::to_string(random() % 30), std::ssize(pushed));
      const std::string text = std::to_string(number);
      waiting.push({time, origin, HashedKey{text}, text});
    }
    const Position until = advance == kAdvances ? kAfterEverything : Position{second(10 * advance)};
    do {
      const auto round = waiting.take_round(until);
      REQUIRE(!round.empty());
      CHECK(Position{round.back().time} < until);
      if (!taken.empty()) CHECK(std::get<EventTime>(taken.back()) < round.front().time);
      std::ranges::transform(round, std::back_inserter(taken), copy_of);
      ++rounds;
    } while (waiting.first_time_before(until));
  }
  std::ranges::sort(pushed);
  CHECK((taken == pushed));
  CHECK(rounds > 2 * kAdvances);
}

TEST_CASE("a key group lists its arrivals as they were pushed") {
  WaitingArrivals waiting;
  const HashedKey key{"key"};
  waiting.push({second(2), "b", key, "first"});
  waiting.push({second(1), "a", key, "second"});
  CHECK(waiting.take_round({second(1)}).empty());
  waiting.push({second(1), "", key, "third"});

  std::string listed;
  for (const auto& arrival : waiting.of_group(key.group()))
    listed.append(arrival.origin).append(arrival.payload);
  CHECK(listed == "bfirstasecondthird");
  CHECK(waiting.of_group((key.group() + 1) % kKeyGroups).empty());
}

}  // namespace
}  // namespace ep::flink
