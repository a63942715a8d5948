#include "operators/backpressure/rota.hpp"

#include "support/catch.hpp"

namespace ep::run {
namespace {

using namespace std::chrono_literals;

ProcessingTime at(Duration since_epoch) { return ProcessingTime{since_epoch}; }

std::string turns(Rota& rota, int count, Duration now) {
  std::string taken;
  for (int i = 0; i < count; ++i) {
    const std::optional<std::size_t> turn = rota.take_turn(at(now));
    taken += turn ? std::to_string(*turn) : "-";
  }
  return taken;
}

TEST_CASE("outputs take turns, apart from those that rest") {
  Rota rota{3, {50ms}};
  CHECK(turns(rota, 6, 0ms) == "012012");
  rota.rest(1, at(0ms));
  CHECK(turns(rota, 4, 49ms) == "0202");
  rota.rest(0, at(10ms));
  rota.rest(2, at(10ms));
  CHECK(turns(rota, 2, 49ms) == "--");
  CHECK(turns(rota, 2, 50ms) == "11");
  CHECK(turns(rota, 3, 60ms) == "201");
}

TEST_CASE("rests grow step by step, stay at the last step, and start over after a timely write") {
  Rota rota{1, {50ms, 1s, 100ms}};
  for (const Duration step : {50ms, 1000ms, 100ms, 100ms}) {
    rota.rest(0, at(5s));
    CHECK((rota.rests_until(0) == at(5s + step)));
  }
  CHECK(rota.has_trouble());
  rota.reset(0);
  CHECK_FALSE(rota.has_trouble());
  rota.rest(0, at(9s));
  CHECK((rota.rests_until(0) == at(9050ms)));
  CHECK((rota.longest_step() == 1s));
}

}  // namespace
}  // namespace ep::run
