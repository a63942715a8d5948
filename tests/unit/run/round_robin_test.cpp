#include "operators/backpressure/round_robin.hpp"

#include "support/catch.hpp"

namespace ep::run {
namespace {

using namespace std::chrono_literals;

ProcessingTime at(Duration since_epoch) { return ProcessingTime{since_epoch}; }

std::string turns(RoundRobin& order, int count, Duration now) {
  std::string taken;
  for (int i = 0; i < count; ++i) {
    const std::optional<std::size_t> turn = order.take_turn(at(now));
    taken += turn ? std::to_string(*turn) : "-";
  }
  return taken;
}

TEST_CASE("outputs take turns, apart from those that rest") {
  RoundRobin order{3, {50ms}};
  CHECK(turns(order, 6, 0ms) == "012012");
  order.rest(1, at(0ms));
  CHECK(turns(order, 4, 49ms) == "0202");
  order.rest(0, at(10ms));
  order.rest(2, at(10ms));
  CHECK(turns(order, 2, 49ms) == "--");
  CHECK(turns(order, 2, 50ms) == "11");
  CHECK(turns(order, 3, 60ms) == "201");
}

TEST_CASE("rests grow step by step, stay at the last step, and start over after a timely write") {
  RoundRobin order{1, {50ms, 1s, 100ms}};
  for (const Duration step : {50ms, 1000ms, 100ms, 100ms}) {
    order.rest(0, at(5s));
    CHECK((order.rests_until(0) == at(5s + step)));
  }
  CHECK(order.has_trouble());
  order.reset(0);
  CHECK_FALSE(order.has_trouble());
  order.rest(0, at(9s));
  CHECK((order.rests_until(0) == at(9050ms)));
  CHECK((order.longest_step() == 1s));
}

}  // namespace
}  // namespace ep::run
