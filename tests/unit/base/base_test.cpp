#include "core/base/base64.hpp"
#include "core/base/diagnostic.hpp"
#include "core/base/size.hpp"
#include "core/base/state.hpp"
#include "core/base/text.hpp"
#include "core/base/time.hpp"
#include "core/base/utf8.hpp"
#include "support/catch.hpp"

#include <vector>

namespace ep {
namespace {

using namespace std::chrono_literals;

TEST_CASE("durations are read in every spelling, and printed so that they read back") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"0", "0s"},       {"250ms", "250ms"},  {"90s", "1m30s"}, {"1h30m", "1h30m"},
      {"2 hours", "2h"}, {"1.5s", "1s500ms"}, {"1 week", "7d"}, {"1 day 2 mins", "1d2m"},
      {"7us", "7us"},    {"1ns", "1ns"}};
  for (const auto& [text, printed] : cases) {
    CHECK(format_duration(parse_duration(text)) == printed);
    CHECK(format_duration(parse_duration(printed)) == printed);
  }
  CHECK_THROWS_WITH(parse_duration("30"), test::contains("30s"));
  for (const char* text : {"", "-1s", "h", "1h30", "5 months", "1M", "1e3s", "99999999999d", "1.2.3s"}) {
    CHECK_THROWS_AS(parse_duration(text), UsageError);
  }
}

TEST_CASE("sizes count in powers of 1024") {
  CHECK(parse_size("4096") == 4096);
  CHECK(parse_size("64MiB") == 64 * kMiB);
  CHECK(parse_size("1.5k") == 1536);
  CHECK(format_size(1536) == "1.5 KiB");
  CHECK(format_size(64 * kMiB) == "64 MiB");
  for (const char* text : {"", "0", "-1", "1X", "1 K B", "9999999999T"}) {
    CHECK_THROWS_AS(parse_size(text), UsageError);
  }
}

TEST_CASE("every code point survives UTF-8, and nothing else reads as one") {
  Buffer text;
  for (char32_t c = 0; c <= 0x10FFFF; c += 13) {
    text.clear();
    utf8::append(text, c);
    std::size_t offset = 0;
    const char32_t expected = c >= 0xD800 && c <= 0xDFFF ? utf8::kReplacement : c;
    if (utf8::next(text.view(), offset) != expected || !utf8::is_valid(text.view())) {
      FAIL(static_cast<int>(c));
    }
  }
  for (const std::string_view bad : {"\x80", "\xC0\x80", "\xE2\x82", "\xED\xA0\x80", "\xF4\x90\x80\x80"}) {
    std::size_t offset = 0;
    CHECK(utf8::next(bad, offset) == utf8::kReplacement);
    CHECK(offset == 1);
  }
}

TEST_CASE("base64 agrees with the examples of RFC 4648") {
  for (const auto& [bytes, text] :
       {std::pair{"", ""}, {"f", "Zg=="}, {"fo", "Zm8="}, {"foobar", "Zm9vYmFy"}}) {
    Buffer encoded;
    Buffer decoded;
    base64::encode(encoded, bytes);
    CHECK(encoded.str() == text);
    CHECK(base64::decode(decoded, text));
    CHECK(decoded.str() == bytes);
  }
  Buffer out;
  for (const char* text : {"Z", "Zg=", "Z g=", "===="}) CHECK_FALSE(base64::decode(out, text));
}

TEST_CASE("data in a message cannot drive a terminal") {
  CHECK(printable("a\x1b[2J\n\xff\xc2\x9b é") == R"(a\x1b[2J\n\xff\u009b é)");
  CHECK(excerpt("éééé", 2) == "éé...");
}

TEST_CASE("a suggestion is near, or there is none") {
  const std::vector<std::string> names{"amount", "shipment", "id", "Case ID"};
  CHECK(nearest("amuont", names) == "amount");
  CHECK(nearest("case_id", names) == "Case ID");
  CHECK(nearest("ship", names) == "shipment");
  CHECK_FALSE(nearest("region", names));
}

TEST_CASE("a caret stands under its place, counted in characters") {
  CHECK(render({{12, 16}, "unknown function UPER", "did you mean UPPER?"}, "condition",
               "a AND\n'é' =UPER(x)") ==
        "condition:2:6: unknown function UPER\n"
        "  'é' =UPER(x)\n"
        "       ^^^^ did you mean UPPER?");
}

TEST_CASE("saved state reads back, and any shorter part of it fails") {
  StateWriter out;
  out.number(UINT64_MAX);
  out.time(kBeginningOfTime);
  out.text("text");
  const auto read = [](std::string_view bytes) {
    StateReader in{bytes};
    return in.number() == UINT64_MAX && in.time() == kBeginningOfTime && in.text() == "text" && in.at_end();
  };
  CHECK(read(out.bytes()));
  for (std::size_t size = 0; size < out.bytes().size(); ++size) {
    CHECK_THROWS_AS(read(out.bytes().substr(0, size)), Failure);
  }
}

}  // namespace
}  // namespace ep
