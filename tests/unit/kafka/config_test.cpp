#include "connect/kafka/config.hpp"

#include "support/catch.hpp"

namespace ep::kafka {
namespace {

std::string redacted(const std::string& secret, std::string_view text) {
  return Config{{.brokers = "broker", .settings = {"ssl.key.password=" + secret}}}.redact(text);
}

TEST_CASE("a secret that is in a message by chance leaves no gap that would give it away") {
  const std::string text = "broker:9092: Java TrustStores are not supported: sasl.password is a mistake";
  for (const char* secret : {"a", "are", "9092", "password", "sasl.", "broker", "*"}) {
    CHECK(redacted(secret, text) == text);
  }
}

TEST_CASE("any secret is masked where it is shown as a value") {
  CHECK(redacted("a", R"(Invalid value "a" for "acks")") == R"(Invalid value "***" for "acks")");
  CHECK(redacted("a", "a bad x=a, y=ab z='a': a") == "a bad x=***, y=ab z='***': ***");
}

TEST_CASE("a secret that cannot be there by chance is masked anywhere") {
  CHECK(redacted("s3cr3t", "open(xs3cr3ts3cr3t)") == "open(x******)");
  CHECK(redacted("correcthorsebattery", "no correcthorsebattery here") == "no *** here");
}

}  // namespace
}  // namespace ep::kafka
