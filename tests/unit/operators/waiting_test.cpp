// What ep-merge does while it waits for its inputs.
#include <fmt/format.h>

#include <random>

#include "operators/merge/merge.hpp"
#include "support/operator_support.hpp"

namespace ep::test {
namespace {

using namespace std::chrono_literals;
using operators::Merge;

StreamInfo two_inputs(bool live) { return {.input_names = {"left", "right"}, .live = live}; }

// Three inputs with fixed contents, read in an order that depends on `seed`, with a restart now and then.
RecordedOutput merge_as_scheduled(bool sort, unsigned seed) {
  std::mt19937 random{seed};
  Harness harness{sort ? keyed<operators::SortedMerge>(operators::MergeOptions{})
                       : [] { return std::make_unique<Merge>(operators::MergeOptions{}); },
                  {{"a", "b", "c"}}};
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
      harness.end_input(input);
    } else if (n % (3 + pace) == 0) {
      harness.watermark(at(1s * n * pace), input);
    } else {
      harness.event(object, at(1s * (n * pace + n * 7 % 5)), input);
    }
    if (random() % 20 == 0) harness.restart();
  }
  harness.end();
  return harness.out;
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
  Harness harness{merge, {.input_names = {"left", "right"}, .framed = false, .finite = false}};
  harness.event(R"({"n":1})", {}, 1);
  CHECK(harness.out.events.empty());
  harness.set_clock(1s);
  harness.event(R"({"n":2})", {}, 1);
  CHECK(harness.out.events == Lines{R"({"n":1})", R"({"n":2})"});
}

TEST_CASE("an input that holds time back is named, once") {
  Harness harness{keyed<operators::SortedMerge>(operators::MergeOptions{}), two_inputs(true)};
  harness.event("{}", at(1s));
  harness.watermark(at(60s), 0);
  for (auto now = 1s; now <= 5s; ++now) harness.set_clock(now);
  CHECK(harness.out.warnings.empty());
  for (auto now = 6s; now <= 30s; ++now) harness.set_clock(now);
  REQUIRE(harness.out.warnings.size() == 1);
  CHECK_THAT(harness.out.warnings[0], contains("input right holds time back, with 1 event waiting"));
}

}  // namespace
}  // namespace ep::test
