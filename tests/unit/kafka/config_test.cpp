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

TEST_CASE("a backslash is an escape only in a Java client's file") {
  const auto value_in = [](const std::string& path, std::string_view content) {
    return parse_properties(path, content).front().value;
  };
  CHECK(value_in("kcat.conf", "ssl.key.password=a\\tb\\\nacks=1") == "a\\tb\\");
  CHECK(value_in("a.properties", "ssl.key.password=a\\tb\\\r\n  c\\\\\nacks=1") == "a\tbc\\");
  CHECK(value_in("a.conf", "client.id=a\\:b\nmax.poll.records=1") == "a:b");
  CHECK(value_in("a.properties", "sasl.password=a\\b\\\nacks=1") == "a\\b\\");
}

}  // namespace
}  // namespace ep::kafka
