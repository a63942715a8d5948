// The operators without a clock: Transform, Unpack and Tap.
#include "operators/tap/tap.hpp"
#include "operators/transform/transform.hpp"
#include "operators/unpack/unpack.hpp"
#include "support/operator_support.hpp"

namespace ep::operators {
namespace {

using namespace std::chrono_literals;
using test::contains;
using test::Harness;
using test::Lines;

// What is written for one event, then any rejection.
std::string feed(Operator& op, std::string_view object, bool framed = true) {
  Harness harness{op, {.framed = framed}};
  harness.event(object);
  std::string result;
  for (const std::string& event : harness.out.events) result += event;
  for (const std::string& cause : harness.out.rejections) result += "rejected: " + cause;
  return result;
}

std::string transform(const Transform::Options& options, std::string_view object, bool framed = true) {
  Transform op{options, test::language()};
  return feed(op, object, framed);
}

std::string unpack(const Unpack::Options& options, std::string_view object) {
  Unpack op{options, test::language()};
  return feed(op, object);
}

TEST_CASE("assignments replace in place, append what is new, and keep all other bytes") {
  const Transform::Options options{.assignments = {{"b", "a"}, {"c", "2"}}};
  CHECK(transform(options, R"({"a": 12.50 })") == R"({"a": 12.50,"b":12.50,"c":2})");
  CHECK(transform(options, R"({"b":0,"a":1e3})") == R"({"b":1e3,"a":1e3,"c":2})");
  CHECK(transform(options, "{ }") == R"({"b":null,"c":2})");
}

TEST_CASE("assignments see earlier ones") {
  CHECK(transform({.assignments = {{"a", "a + 1"}, {"b", "a * 10"}, {"a", "a + b"}}}, R"({"a":1})") ==
        R"({"a":22,"b":20})");
  CHECK(transform({.assignments = {{"p", "q"}, {"r", "p.x"}}, .only = true},
                  R"({"p":{"x":1},"q":{"x":2}})") == R"({"p":{"x":2},"r":2})");
  CHECK(transform({.assignments = {{"p.y", "2"}, {"q", "p"}, {"p.x", "3"}}}, R"({"p":{"x":1}})") ==
        R"({"p":{"x":3,"y":2},"q":{"x":1,"y":2}})");
  CHECK(transform({.assignments = {{"xs[2]", "9"}, {"y", "xs[2]"}}}, R"({"xs":[1,2]})") ==
        R"({"xs":[1,9],"y":9})");
  CHECK(transform({.assignments = {{"i", "7"}, {"half", "i / 2"}}}, "{}") == R"({"i":7,"half":3})");
}

TEST_CASE("--only keeps what was assigned, and what --keep names") {
  const std::string event = R"({"id":1,"p":{"x":1}})";
  CHECK(transform({.assignments = {{"p.y", "2"}, {"id", "id"}}, .only = true}, event) ==
        R"({"p":{"y":2},"id":1})");
  CHECK(transform({.assignments = {{"n", "2"}}, .only = true, .keep = {"id"}}, event) == R"({"id":1,"n":2})");
  CHECK(transform({.assignments = {{"t", "2"}, {"n", "t"}}, .only = true, .drop = {"t"}}, event) ==
        R"({"n":2})");
}

TEST_CASE("--root follows the assignments and precedes the selection") {
  CHECK(transform({.assignments = {{"e.id", "id"}}, .root = "e", .drop = {"x"}},
                  R"({"id":1,"e":{"x":2,"y":3}})") == R"({"y":3,"id":1})");
  CHECK_THAT(transform({.root = "e"}, R"({"e":[1]})"), contains("rejected: --root: e is not an object: [1]"));
  CHECK_THROWS_WITH(transform({.assignments = {{"x", "1"}}, .root = "e"}, "{}"), contains("would discard x"));
}

TEST_CASE("--root reads JSON from an expression that is known to give text") {
  CHECK(transform({.root = "JSON_OBJECT('k' VALUE a)"}, R"({"a":1})") == R"({"k":1})");
  CHECK(transform({.root = "CAST(p AS STRING)"}, R"({"p":" {\"_ep\":\n1}"})") == R"({"__ep":1})");
  CHECK_THAT(transform({.root = "CAST(p AS STRING)"}, R"({"p":"{\"a\":}"})"), contains("rejected"));
  CHECK_THAT(transform({.root = "p"}, R"({"p":"{}"})"), contains("rejected"));
}

TEST_CASE("no flag and no data makes a reserved key") {
  CHECK_THROWS_AS(transform({.assignments = {{"_ep.time", "1"}}}, "{}"), UsageError);
  CHECK_THROWS_AS(transform({.rename = {{"a", "`_ep`"}}}, "{}"), UsageError);
  CHECK_THROWS_AS(unpack({.path = "xs", .as = "_ep"}, "{}"), UsageError);
  CHECK_THROWS_AS(unpack({.path = "xs", .into = "a,__ep"}, "{}"), UsageError);
  CHECK(transform({.root = "e"}, R"({"e":{"_ep":1,"__ep":2}})") == R"({"__ep":1,"___ep":2})");
  CHECK(transform({.root = "e"}, R"({"e":{"_ep":1}})", false) == R"({"__ep":1})");
  CHECK(transform({.root = "e"}, R"({"e":{"__ep":1}})", false) == R"({"__ep":1})");
  Tap tap{{.number = true}};
  CHECK(feed(tap, R"({"__ep":1})") == R"({"count":1,"event":{"_ep":1}})");
  CHECK(feed(tap, R"({"__ep":1})", false) == R"({"count":2,"event":{"__ep":1}})");
}

TEST_CASE("an array is unpacked into events") {
  const Unpack::Options options{.path = "p.xs", .as = "x", .index = "i"};
  CHECK(unpack(options, R"({"x":0,"p":{"xs":[1.50, null]}})") ==
        R"({"p":{},"x":1.50,"i":1}{"p":{},"x":null,"i":2})");
  CHECK(unpack({.path = "null.case", .as = "x"}, R"({"null":{"case":[1]}})") == R"({"null":{},"x":1})");
  CHECK(unpack({.path = "xs", .as = "xs"}, R"({"xs":[[1]]})") == R"({"xs":[1]})");
  CHECK_THAT(unpack(options, R"({"p":{"xs":"a"}})"), contains("rejected: p.xs is not an array"));
  for (const char* event : {R"({"xs":[]})", R"({"xs":null})", "{}"}) {
    CHECK(unpack({.path = "xs", .as = "x"}, event).empty());
    CHECK(unpack({.path = "xs", .as = "x", .index = "i", .keep_empty = true}, event) ==
          R"({"x":null,"i":null})");
    CHECK(unpack({.path = "xs", .into = "a"}, event) == R"({"a":null})");
  }
}

TEST_CASE("an array is unpacked into properties") {
  CHECK(unpack({.path = "xs", .into = "a, `b,c`"}, R"({"xs":[1,2,3],"n":0})") == R"({"n":0,"a":1,"b,c":2})");
  CHECK_THROWS_AS(unpack({.path = "xs", .into = "a,a"}, "{}"), UsageError);
  CHECK_THROWS_AS(unpack({.path = "xs", .into = "a,"}, "{}"), UsageError);
  CHECK_THROWS_AS(unpack({.path = "xs"}, "{}"), UsageError);
}

TEST_CASE("a history entry takes its number from the first entry, else from the count") {
  Tap tap{{.history = {{"h", "a\"b"}}}};
  CHECK(feed(tap, "{}") == R"j({"h":["event: a\"b(1)"]})j");
  CHECK_THAT(feed(tap, R"({"h":3})"), contains("rejected"));
  CHECK(feed(tap, R"({"h":[ ],"z":1})") == R"j({"h":["event: a\"b(2)"],"z":1})j");
  CHECK(feed(tap, R"j({"h":["event: f(x)(41)"]})j") == R"j({"h":["event: f(x)(41)","event: a\"b(41)"]})j");
  CHECK(feed(tap, R"({"h":[7]})") == R"j({"h":[7,"event: a\"b(4)"]})j");

  Tap resumed{{.history = {{"h", "a\"b"}}}};
  test::restore_state(resumed, test::saved_state(tap));
  CHECK(feed(resumed, R"({"h":null})") == R"j({"h":["event: a\"b(5)"]})j");
}

TEST_CASE("a tap reports rate, watermark and lag, also when nothing comes") {
  Tap tap{{.every = 2s}};
  Harness harness{tap};
  harness.set_clock(100s);
  for (int i = 0; i < 3; ++i) harness.event("{}");
  harness.set_clock(102s);
  harness.watermark(test::at(60s));
  harness.set_clock(104s);
  CHECK(harness.out.warnings == Lines{"0 events, rate 0.0/s, no watermark",
                                      "3 events, rate 1.5/s, no watermark",
                                      "3 events, rate 0.0/s, watermark 1970-01-01T00:01:00.000Z, lag 44s"});
}

}  // namespace
}  // namespace ep::operators
