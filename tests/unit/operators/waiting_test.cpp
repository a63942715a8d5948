// What ep-merge and ep-detect do while they wait for their inputs.
#include <fmt/format.h>

#include <random>

#include "operators/detect/detect.hpp"
#include "operators/merge/merge.hpp"
#include "support/operator_support.hpp"

namespace ep::test {
namespace {

using namespace std::chrono_literals;
using operators::Detect;
using operators::Merge;

StreamInfo two_inputs(bool live) { return {.input_names = {"left", "right"}, .live = live}; }

// Three inputs with fixed contents, read in an order that depends on `seed`, with a restart now and then.
RecordedOutput merge_as_scheduled(bool sort, unsigned seed) {
  std::mt19937 random{seed};
  RecordedOutput out;
  std::optional<Merge> merge;
  const auto start = [&] { merge.emplace(Merge::Options{.sort = sort}).on_start({{"a", "b", "c"}}, out); };
  start();
  constexpr int kRecords = 60;
  std::vector<int> taken(3);
  for (int left = 3 * (kRecords + 1); left > 0;) {
    const std::size_t input = random() % 3;
    const int n = taken[input]++;
    if (n > kRecords) continue;
    --left;
    const int pace = static_cast<int>(input) + 1;
    const std::string object = fmt::format(R"({{"input":{},"n":{}}})", input, n);
    if (n == kRecords) {
      merge->on_input_end(input, Ending::kComplete, out);
    } else if (n % (3 + pace) == 0) {
      merge->on_watermark({at(1s * n * pace), input}, {}, out);
    } else {
      merge->on_event({.object = object, .time = at(1s * (n * pace + n * 7 % 5)), .input = input}, {}, out);
    }
    if (random() % 20 != 0) continue;
    const std::string state = saved_state(*merge);
    start();
    restore_state(*merge, state);
  }
  merge->on_end(Ending::kComplete, out);
  return out;
}

TEST_CASE("a merged replay does not depend on how its inputs are scheduled") {
  const bool sort = GENERATE(false, true);
  const RecordedOutput first = merge_as_scheduled(sort, 0);
  CHECK(first.events.size() == 45 + 48 + 50);
  CHECK(std::is_sorted(first.times.begin(), first.times.end()) == sort);
  for (unsigned seed = 1; seed < 30; ++seed) {
    const RecordedOutput other = merge_as_scheduled(sort, seed);
    REQUIRE(other.events == first.events);
    REQUIRE(other.overtaken == 0);
  }
}

TEST_CASE("a live merge holds nothing back, and passes on as idle what only idle records vouch for") {
  Merge merge{{}};
  Harness harness{merge, two_inputs(true)};
  harness.event("{}", at(9s), 1);
  CHECK(harness.out.events.size() == 1);
  harness.watermark(at(1s), 0);
  harness.idle(at(20s), 0);
  CHECK(harness.out.idles.empty());
  harness.watermark(at(9s), 1);
  CHECK((harness.out.watermarks == std::vector{at(1s)}));
  CHECK((harness.out.idles == std::vector{at(9s)}));
}

TEST_CASE("plain input that keeps another waiting is taken for live") {
  Merge merge{{}};
  Harness harness{merge, {.input_names = {"left", "right"}, .framed = false}};
  harness.event(R"({"n":1})", {}, 1);
  CHECK(harness.out.events.empty());
  harness.set_clock(1s);
  harness.event(R"({"n":2})", {}, 1);
  CHECK(harness.out.events == Lines{R"({"n":1})", R"({"n":2})"});
}

Detect::Options unshipped() { return {"order not followed by shipment", 10s, {.type = "type"}}; }

TEST_CASE("an input that holds time back is named, once") {
  Detect detect{language(), unshipped()};
  Harness harness{detect, two_inputs(true)};
  harness.event(R"({"type":"order"})", at(1s));
  harness.watermark(at(60s), 0);
  for (auto now = 1s; now <= 5s; ++now) harness.set_clock(now);
  CHECK(harness.out.warnings.empty());
  for (auto now = 6s; now <= 30s; ++now) harness.set_clock(now);
  REQUIRE(harness.out.warnings.size() == 1);
  CHECK_THAT(harness.out.warnings[0], contains("input right holds time back, with 1 event waiting"));
}

TEST_CASE("a live stream need not end for a misspelt type to be pointed out") {
  Detect detect{language(), unshipped()};
  Harness harness{detect, two_inputs(true)};
  harness.event(R"({"type":"Order"})", at(1s));
  for (auto now = 1s; now <= 10s; ++now) harness.set_clock(now);
  CHECK(harness.out.warnings ==
        Lines{"warning: the type order has not occurred so far; did you mean Order?"});
}

TEST_CASE("pending matches behind committed offsets get one warning") {
  Detect detect{language(), unshipped()};
  Harness harness{detect, {.input_names = {"stdin"}, .commits_offsets = true}};
  harness.watermark(at(1s));
  CHECK(harness.out.warnings.empty());
  harness.event(R"({"type":"order"})", at(1s));
  harness.watermark(at(2s));
  harness.watermark(at(3s));
  REQUIRE(harness.out.warnings.size() == 1);
  CHECK_THAT(harness.out.warnings[0], contains("--checkpoint"));
}

}  // namespace
}  // namespace ep::test
