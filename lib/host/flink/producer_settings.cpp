#include "host/flink/producer_settings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "core/base/text.hpp"

namespace ep::flink {
namespace {

// An empty name is for a setting that login_line() reads.
const std::map<std::string_view, std::string_view> kJavaNames{
    {"batch.size", "batch.size"},
    {"bootstrap.servers", "bootstrap.servers"},
    {"client.id", "client.id"},
    {"compression.codec", "compression.type"},
    {"compression.type", "compression.type"},
    {"linger.ms", "linger.ms"},
    {"message.max.bytes", "max.request.size"},
    {"sasl.mechanism", "sasl.mechanism"},
    {"sasl.password", ""},
    {"sasl.username", ""},
    {"security.protocol", "security.protocol"},
    {"ssl.ca.location", "ssl.truststore.certificates"},
    {"ssl.ca.pem", "ssl.truststore.certificates"},
    {"ssl.certificate.location", "ssl.keystore.certificate.chain"},
    {"ssl.certificate.pem", "ssl.keystore.certificate.chain"},
    {"ssl.endpoint.identification.algorithm", "ssl.endpoint.identification.algorithm"},
    {"ssl.key.location", "ssl.keystore.key"},
    {"ssl.key.password", "ssl.key.password"},
    {"ssl.key.pem", "ssl.keystore.key"},
    {"transaction.timeout.ms", "transaction.timeout.ms"},
};

std::string quoted_for_jaas(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') quoted.push_back('\\');
    quoted.push_back(c);
  }
  return quoted + '"';
}

std::string login_line(const kafka::Config& config) {
  const std::string mechanism = to_lower(config.find("sasl.mechanism"));
  if (mechanism != "plain" && !mechanism.starts_with("scram-"))
    throw UsageError{"on Flink it logs in only with sasl.mechanism PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512"};
  return fmt::format("org.apache.kafka.common.security.{} required username={} password={};",
                     mechanism == "plain" ? "plain.PlainLoginModule" : "scram.ScramLoginModule",
                     quoted_for_jaas(config.find("sasl.username")),
                     quoted_for_jaas(config.find("sasl.password")));
}

}  // namespace

kafka::Config config_of(const BuiltTool& sink) {
  kafka::ClientOptions client{.files = sink.values_of("-F"), .settings = sink.values_of("-X")};
  if (sink.has("--brokers")) client.brokers = sink.values_of("--brokers").front();
  return kafka::Config{client, kafka::Config::Use::kWriting};
}

kafka::Properties producer_settings(const BuiltTool& sink) {
  const kafka::Config config = config_of(sink);
  kafka::Properties settings;
  for (auto [name, value] : config.properties()) {
    const auto found = kJavaNames.find(name);
    if (found == kJavaNames.end()) {
      throw UsageError{
          fmt::format("{}: Flink's producer has no {}; ep-flink(7) lists the settings that it has",
                      config.place_of(name), name)};
    }
    const std::string_view java_name = found->second;
    if (name.ends_with(".location")) value = io::read_option_file(name, value);
    if (name == "ssl.endpoint.identification.algorithm" && value == "none") value.clear();
    if (!java_name.empty()) settings.emplace_back(java_name, value);
    if (java_name == "ssl.truststore.certificates") settings.emplace_back("ssl.truststore.type", "PEM");
    if (java_name == "ssl.keystore.key") settings.emplace_back("ssl.keystore.type", "PEM");
  }
  if (to_lower(config.find("security.protocol")).starts_with("sasl_"))
    settings.emplace_back("sasl.jaas.config", login_line(config));
  return settings;
}

bool is_secret_setting(std::string_view name) {
  return std::ranges::any_of(
      std::initializer_list<std::string_view>{"password", "passphrase", "secret", "key.pem", "jaas",
                                              "bearer.config"},
      [&](std::string_view sign) { return name.find(sign) != std::string_view::npos; });
}

}  // namespace ep::flink
