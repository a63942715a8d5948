#include "core/stream/wire.hpp"

#include "core/base/error.hpp"
#include "core/stream/reserved.hpp"
#include "support/catch.hpp"
#include "support/random_json.hpp"

namespace ep {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view kStart = R"({"_ep":{"control":"start","version":1,"live":false}})";

// A line as a tool would pass it on, after `start` or in plain JSON Lines.
std::string passed_on(std::string line, bool framed = true) {
  const json::Projection nothing;
  RecordParser parser{nothing, json::kDefaultMaxDepth};
  std::string start{kStart};
  if (framed) parser.parse(start);
  Buffer out;
  if (parser.parse(line) == RecordParser::Result::kEvent) {
    RecordWriter{}.append(out, parser.event());
  } else {
    RecordWriter{}.append(out, parser.control());
  }
  out.truncate(out.size() - 1);
  return out.str();
}

TEST_CASE("a record as we write it keeps every byte, known to us or not") {
  for (const std::string line : {
           R"({"_ep":{"time":"2026-01-01T09:00:00.000Z"},"p":12.50, "s":"\u00e9"})",
           R"({"_ep":{"time":"2026-01-01T09:00:00.123456789Z","stream":"a\"b"},"a":1})",
           R"({"_ep":{"time":"2026-01-01T09:00:00.000Z","stream":"orders","trace":[1]}})",
           R"({"a":1,"__ep":2})",
           R"({"_ep":{"control":"start","version":1,"live":true,"new":{}},"beside":1})",
           R"({"_ep":{"control":"watermark","time":"0001-01-01T00:00:00.000Z","why":"x"}})",
           R"({"_ep":{"control":"end","reason":"stopped","lost":2}})",
           R"({"_ep":{"time":1,"control":"heartbeat"}})",
       }) {
    CHECK(passed_on(line, true) == line);
    CHECK(passed_on(line, false) == line);
  }
}

TEST_CASE("_ep is accepted anywhere and with any spacing, and is written first") {
  CHECK(passed_on(R"({"A": 1, "_ep": {"time": "2026-01-01T09:00:00Z"}, "b": 2} )") ==
        R"({"_ep":{"time": "2026-01-01T09:00:00Z"},"A": 1, "b": 2})");
  CHECK(passed_on(R"({ "\u005fep" : { "time":"2026-01-01T09:00:00+00:00", "control" : "idle" } })") ==
        R"({"_ep":{"control":"idle","time":"2026-01-01T09:00:00.000Z"}})");
}

TEST_CASE("a broken envelope rejects the record, and a newer version fails the run") {
  CHECK_THROWS_AS(passed_on(R"({"_ep":5})"), RecordError);
  CHECK_THROWS_AS(passed_on(R"({"_ep":{"time":"2026-02-30T09:00:00.000Z"},"a":1})"), RecordError);
  CHECK_THROWS_AS(passed_on(R"({"_ep":{"control":"watermark"}})"), RecordError);
  CHECK_THROWS_AS(passed_on(R"({"_ep":{"control":"start","version":2}})"), Failure);
}

TEST_CASE("times have 3, 6 or 9 fraction digits, and read back over the whole range") {
  CHECK(calendar::format_rfc3339(EventTime{-1us}) == "1969-12-31T23:59:59.999999Z");
  CHECK(calendar::format_rfc3339(kLastTime) == "9999-12-31T23:59:59.999999999Z");
  CHECK(calendar::format_rfc3339(kFirstTime) == "0001-01-01T00:00:00.000Z");
  calendar::Rfc3339Writer writer;
  calendar::Rfc3339Reader reader;
  test::RandomJson random{3};
  Buffer text;
  for (EventTime time = kFirstTime; time <= kLastTime;) {
    text.clear();
    writer.append(text, time);
    if (reader.read(text.view()) != time) FAIL(text.str());
    time +=
        random.below(4) == 0 ? Duration{1h * random.below(50'000)} : Duration{7ns * random.below(1U << 31)};
  }
}

TEST_CASE("a time in a known minute is read as one in a new minute is, whatever its bytes") {
  const std::string sound = "2026-03-04T05:06:47.891Z";
  for (std::size_t at = 0; at < sound.size(); ++at) {
    for (int byte = 0; byte < 256; ++byte) {
      std::string text = sound;
      text[at] = static_cast<char>(byte);
      calendar::Rfc3339Reader knowing;
      if (!knowing.read(sound) || knowing.read(text) != calendar::Rfc3339Reader{}.read(text)) FAIL(text);
    }
  }
}

TEST_CASE("reserved keys gain an underscore and lose it again, whatever their spelling") {
  Buffer first;
  Buffer second;
  CHECK(protect_reserved_keys(R"({"_ep":1,"a":{"_ep":2},"__ep":3,"ep":4,"_epx":5})", first) ==
        R"({"__ep":1,"a":{"_ep":2},"___ep":3,"ep":4,"_epx":5})");
  test::RandomJson random{4};
  for (int round = 0; round < 1000; ++round) {
    const std::string object = random.object();
    const std::string line{protect_reserved_keys(object, first)};
    REQUIRE(restore_reserved_keys(passed_on(line), second) == object);
  }
}

}  // namespace
}  // namespace ep
