// The engine's promises, with an operator that does little else than show them.
#include <fmt/format.h>

#include <atomic>
#include <random>

#include "support/operator_support.hpp"

namespace ep::test {
namespace {

using namespace std::chrono_literals;

struct Session {
  Rank first;
  std::uint64_t events = 0;
};

// Echoes each event with its number in its key's session, and reports a session after 5s of quiet.
class Sessions final : public KeyedOperator<Session> {
 public:
  Needs needs() const override { return {}; }
  const json::Projection& projection() const override { return projection_; }
  void route(const Event& event, Router& router) override {
    if ((*event.fields)[key_].empty()) throw RecordError{"no key"};
    router.send((*event.fields)[key_]).text(event.object);
  }
  void on_arrival(StateReader& payload, Session& session, Step& step) override {
    if (session.events++ == 0) session.first = step.rank();
    step.emit({.object = fmt::format("{} #{}", payload.text(), session.events), .time = step.time()});
    step.set_timer(step.time() + 5s);
  }
  void on_timer(Session& session, Step& step) override {
    const std::string result =
        fmt::format("{} had {}, {}", step.key(), session.events, static_cast<int>(step.finality()));
    step.emit_ranked({.object = result, .time = step.time()}, session.first);
    step.forget();
  }
  void save_state(const Session& session, StateWriter& out) const override {
    session.first.save(out);
    out.number(session.events);
  }
  void restore_state(Session& session, StateReader& in) override {
    session = {Rank::restore(in), in.number()};
  }
  std::string advice_on_size() const override { return "Use fewer keys"; }

 private:
  json::Projection projection_;
  json::Slot key_ = projection_.add({"k"});
};

std::string keyed_event(std::uint64_t key) { return fmt::format(R"({{"k":{}}})", key); }

std::size_t size_of(MemoryChangeLog& log) {
  std::size_t bytes = 0;
  log.replay([&](std::string_view chunk) { bytes += chunk.size(); });
  return bytes;
}

TEST_CASE("steps go by time, then input, then arrival, and timers come after the arrivals of their time") {
  Harness harness{keyed<Sessions>(), {{"a", "b"}}};
  harness.event(R"({"k":2,"b":1})", at(6s), 1);
  harness.event(R"({"k":2,"a":1})", at(6s), 0);
  harness.event(R"({"k":1})", at(1s), 1);
  harness.event(R"({"k":3})", at(1s), 0);
  harness.event(R"({"k":1})", at(6s), 1);
  harness.watermark(at(7s), 0);
  CHECK(harness.out.events.empty());
  harness.watermark(at(6s), 1);
  CHECK(harness.out.events == Lines{R"({"k":3} #1)", R"({"k":1} #1)"});
  harness.event(R"({"k":9})", at(6s), 0);
  CHECK(harness.out.late_events == Lines{R"({"k":9})"});
  harness.out.events.clear();
  harness.event(R"({"k":4})", at(7s), 0);
  harness.end();
  CHECK(harness.out.events == Lines{R"({"k":2,"a":1} #1)", R"({"k":2,"b":1} #2)", R"({"k":1} #2)",
                                    "3 had 1, 0", R"({"k":4} #1)", "1 had 2, 1", "2 had 2, 1", "4 had 1, 1"});
}

// Two inputs with disorder, late events and bad ones. `disturb` is called between records.
RecordedOutput run_sessions(unsigned seed, Harness& harness, const std::function<void()>& disturb) {
  std::mt19937 dice{seed};
  for (int i = 0; i < 3000; ++i) {
    const auto time = at(1s * (i / 20) + 1s * (dice() % 4));
    harness.event(dice() % 500 == 0 ? "{}" : keyed_event(dice() % 300), dice() % 500 == 0 ? time - 9s : time,
                  dice() % 2);
    if (dice() % 30 == 0) harness.watermark(at(1s * (i / 20)), dice() % 2);
    disturb();
  }
  harness.end();
  return harness.out;
}

TEST_CASE("nothing that is written depends on the threads, or on restarts") {
  for (unsigned seed = 0; seed < 4; ++seed) {
    Harness plain{keyed<Sessions>(), {{"a", "b"}}};
    const RecordedOutput expected = run_sessions(seed, plain, [] {});
    REQUIRE(!expected.rejections.empty());
    REQUIRE(!expected.late_events.empty());
    REQUIRE(expected.overtaken == 0);

    std::mt19937 dice{seed};
    Harness harness{keyed<Sessions>(), {{"a", "b"}}, 7};
    const RecordedOutput got = run_sessions(seed, harness, [&] {
      if (dice() % 400 == 0) harness.checkpoint();
      if (dice() % 600 == 0) harness.restart(1 + dice() % 7);
    });
    REQUIRE(got.events == expected.events);
    REQUIRE((got.watermarks == expected.watermarks));
    REQUIRE(got.late_events == expected.late_events);
    REQUIRE(got.rejections == expected.rejections);
    REQUIRE(got.overtaken == 0);
  }
}

TEST_CASE("a computation that is paused anywhere goes on from its checkpoint") {
  Harness plain{keyed<Sessions>(), {{"a", "b"}}};
  const RecordedOutput expected = run_sessions(1, plain, [] {});

  std::mt19937 dice{2};
  std::atomic<int> steps_left = 100;
  int pauses = 0;
  Harness harness{
      keyed<Sessions>(), {.input_names = {"a", "b"}, .should_pause = [&] { return --steps_left < 0; }}, 3};
  int records = 0;
  const RecordedOutput got = run_sessions(1, harness, [&] {
    if (++records % 100 != 0) return;
    harness.flush();
    if (!harness.op().is_paused() && records < 3000) return;
    ++pauses;
    harness.restart(1 + dice() % 4);
    steps_left = records < 3000 ? static_cast<int>(dice() % 400) : 1'000'000;
  });
  CHECK(pauses > 10);
  CHECK(got.events == expected.events);
  CHECK(got.overtaken == 0);
}

TEST_CASE("a barrier closes its input until the others have come to it, or have ended") {
  Harness harness{keyed<Sessions>(), {{"a", "b", "c"}}};
  Stage& stage = harness.stage();
  stage.on_barrier(0, 4);
  stage.on_barrier(1, 5);
  CHECK((!stage.is_open(0) && !stage.is_open(1) && stage.is_open(2)));
  CHECK_FALSE(stage.take_aligned_barrier());
  harness.end_input(2);
  CHECK(stage.take_aligned_barrier() == 4U);
  CHECK((stage.is_open(0) && !stage.is_open(1)));
  CHECK_FALSE(stage.take_aligned_barrier());
  stage.on_barrier(0, 5);
  CHECK(stage.take_aligned_barrier() == 5U);
}

TEST_CASE("a checkpointed stream that is stopped leaves what is open to the next run") {
  Harness harness{keyed<Sessions>()};
  harness.event(keyed_event(1), at(0s));
  harness.end_input(0, Ending::kStopped);
  CHECK(harness.stage().finish(Ending::kComplete, /*is_checkpointed=*/true) == Ending::kStopped);
  CHECK(harness.out.events.empty());
  harness.restart();
  harness.watermark(at(9s));
  CHECK(harness.out.events.back() == "1 had 1, 0");
}

TEST_CASE("a checkpoint costs what has changed, and the log stays in proportion to the state") {
  constexpr int kKeys = 5000;
  Harness harness{keyed<Sessions>()};
  for (int key = 0; key < kKeys; ++key) harness.event(keyed_event(key), at(0s));
  harness.checkpoint();
  const std::size_t waiting = size_of(harness.log);
  harness.checkpoint();
  CHECK(size_of(harness.log) == waiting);

  harness.watermark(at(1us));
  harness.checkpoint();
  const std::size_t whole = size_of(harness.log);
  harness.event(keyed_event(7), at(1us));
  harness.watermark(at(2us));
  harness.checkpoint();
  CHECK(size_of(harness.log) - whole < 50);
  CHECK(harness.state.size() < 400);

  std::size_t largest = 0;
  for (int round = 3; round < 70; ++round) {
    for (int key = 0; key < kKeys; ++key) harness.event(keyed_event(key), at(round * 1us));
    harness.watermark(at((round + 1) * 1us));
    harness.checkpoint();
    largest = std::max(largest, size_of(harness.log));
    harness.out.events.clear();
  }
  CHECK(largest < 20 * whole);
  harness.resume(3);
  harness.end();
  CHECK(harness.out.events.size() == kKeys);
  CHECK(harness.out.events[7] == "7 had 69, 1");
}

TEST_CASE("an account holds what was really allocated, until it is freed") {
  MemoryAccount account{1000};
  std::vector<char> kept;
  std::vector<char> uncounted;
  {
    const MemoryAccount::Scope charged{&account};
    kept.resize(2000);
    const MemoryAccount::Scope uncharged{nullptr};
    uncounted.resize(9000);
  }
  CHECK((account.is_exceeded() && account.bytes() < 2100));
  const MemoryAccount::Scope charged{&account};
  kept = std::vector<char>{};
  const std::uint64_t left = account.bytes();
  CHECK(left == 0);
}

}  // namespace
}  // namespace ep::test
