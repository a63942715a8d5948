#include <cstdlib>

#include "connect/http/client.hpp"
#include "core/base/error.hpp"
#include "support/catch.hpp"

namespace ep::http {
namespace {

std::string parts_of(std::string_view text) {
  const Url url{"--url", text};
  return url.origin() + " " + url.text() + " " + url.user().value_or("-") + " " +
         url.password().value_or("-");
}

TEST_CASE("a URL is split from its credentials") {
  CHECK(parts_of("registry:8081") == "http://registry:8081 http://registry:8081 - -");
  CHECK(parts_of("HTTPS://Host:443/a?b") == "https://host https://Host:443/a?b - -");
  CHECK(parts_of("http://al:p%40ss@host/a") == "http://host http://host/a al p@ss");
  CHECK(parts_of("http://al:p@ss@host/a") == "http://host http://host/a al p@ss");
  CHECK(parts_of("http://al:p/ss@host/a") == "http://host http://host/a al p/ss");
  CHECK(parts_of("http://[::1]:81/users/@me") == "http://[::1]:81 http://[::1]:81/users/@me - -");
}

TEST_CASE("a URL whose server is in doubt is refused") {
  for (const char* text : {"file:///a", "http://", "http:///a", "http://a b", "http://al:p@s/s@host"}) {
    CAPTURE(text);
    CHECK_THROWS_AS(parts_of(text), UsageError);
  }
}

TEST_CASE("a header takes values from the environment, and stays one header") {
  setenv("EP_TEST_TOKEN", "se$cret\n", 1);
  CHECK(parse_header("--header", "A: $EP_TEST_TOKEN, ${EP_TEST_TOKEN}x $$1") == "A: se$cret, se$cretx $1");
  setenv("EP_TEST_TOKEN", "a\r\nB: b", 1);
  for (const char* text : {"A: $EP_TEST_TOKEN", "A: $EP_TEST_UNSET", "A: ${B", "A: $", "token", "A B: c"}) {
    CAPTURE(text);
    CHECK_THROWS_AS(parse_header("--header", text), UsageError);
  }
}

}  // namespace
}  // namespace ep::http
