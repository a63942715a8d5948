#include <algorithm>
#include <random>
#include <tuple>

#include "core/engine/watermarks.hpp"
#include "host/source/reorder_buffer.hpp"
#include "support/catch.hpp"

namespace ep {
namespace {

EventTime at(int nanoseconds) { return EventTime{Duration{nanoseconds}}; }
int nanoseconds(EventTime time) { return static_cast<int>(time.time_since_epoch().count()); }

template <typename T>
void save_and_restore(T& object) {
  StateWriter saved;
  object.save(saved);
  object = T{};
  StateReader reader{saved.bytes()};
  object.restore(reader);
}

TEST_CASE("an instant is over only when the watermark is strictly past it") {
  CHECK_FALSE(has_passed(at(5), at(5)));
  CHECK(has_passed(at(6), at(5)));
}

TEST_CASE("the combined watermark follows the least active member and never decreases") {
  Watermarks marks{2};
  marks.advance(0, at(10));
  CHECK(marks.holding_back() == 1U);
  marks.advance(1, at(4));
  CHECK(nanoseconds(marks.combined()) == 4);
  marks.set_idle(1);
  CHECK(nanoseconds(marks.combined()) == 10);
  marks.advance(1, at(6));
  marks.advance(0, at(20));
  save_and_restore(marks);
  CHECK(nanoseconds(marks.combined()) == 10);

  const Watermarks::Member newcomer = marks.add();
  marks.end(1);
  marks.wake(1);
  CHECK(marks.holding_back() == newcomer);
  marks.advance(newcomer, at(15));
  CHECK(nanoseconds(marks.combined()) == 15);
}

TEST_CASE("with no active member, the order in which they left does not matter") {
  const Watermarks::Member first = GENERATE(0U, 1U);
  Watermarks marks{2};
  marks.advance(0, at(3));
  marks.advance(1, at(8));
  marks.set_idle(first);
  marks.end(1 - first);
  CHECK(nanoseconds(marks.combined()) == 8);
  CHECK_FALSE(marks.holding_back());
}

struct Numbered {
  std::uint64_t number = 0;
  void save(StateWriter& out) const { out.number(number); }
  void restore(StateReader& in) { number = in.number(); }
};

TEST_CASE("the reorder buffer releases by time, then arrival") {
  std::mt19937 random{1};
  ReorderBuffer<Numbered> buffer;
  std::vector<std::tuple<int, std::uint64_t>> pushed;
  std::vector<std::uint64_t> released;
  const auto collect = [&](EventTime /*time*/, const Numbered& item) { released.push_back(item.number); };
  for (int now = 0; pushed.size() < 5000; now += static_cast<int>(random() % 2)) {
    const auto [time, number] = pushed.emplace_back(now + static_cast<int>(random() % 20), pushed.size());
    buffer.push(at(time)).number = number;
    if (random() % 60 == 0) buffer.release(at(now), collect);
    if (random() % 200 == 0) save_and_restore(buffer);
  }
  buffer.release(kEndOfTime, collect);
  std::sort(pushed.begin(), pushed.end());
  CHECK(std::equal(released.begin(), released.end(), pushed.begin(), pushed.end(),
                   [](std::uint64_t number, const auto& item) { return number == std::get<1>(item); }));
  CHECK(buffer.empty());
}

}  // namespace
}  // namespace ep
