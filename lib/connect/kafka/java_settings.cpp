#include "connect/kafka/java_settings.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <span>
#include <string>
#include <tuple>
#include <utility>

#include "connect/io/file.hpp"
#include "connect/kafka/handles.hpp"
#include "core/base/error.hpp"
#include "core/base/text.hpp"

namespace ep::kafka {
namespace {

// These tune the Java client or its serialisers, or are for the members of a group. One that ends in a dot is
// a prefix. A file that has one of them is Java's.
constexpr auto kIgnored = std::to_array<std::string_view>({"apicurio.",
                                                           "auto.include.jmx.reporter",
                                                           "auto.register.schemas",
                                                           "basic.auth.",
                                                           "bearer.auth.",
                                                           "bootstrap.controllers",
                                                           "buffer.memory",
                                                           "compression.gzip.level",
                                                           "compression.lz4.level",
                                                           "compression.zstd.level",
                                                           "config.providers",
                                                           "config.providers.",
                                                           "default.api.timeout.ms",
                                                           "exclude.internal.topics",
                                                           "interceptor.classes",
                                                           "key.deserializer",
                                                           "key.serializer",
                                                           "key.subject.name.strategy",
                                                           "max.block.ms",
                                                           "max.poll.records",
                                                           "metadata.max.idle.ms",
                                                           "metric.reporters",
                                                           "metrics.",
                                                           "partitioner.adaptive.partitioning.enable",
                                                           "partitioner.availability.timeout.ms",
                                                           "receive.buffer.bytes",
                                                           "sasl.client.callback.handler.class",
                                                           "sasl.kerberos.ticket.",
                                                           "sasl.login.",
                                                           "sasl.oauthbearer.clock.skew.seconds",
                                                           "sasl.oauthbearer.expected.",
                                                           "sasl.oauthbearer.header.urlencode",
                                                           "sasl.oauthbearer.jwks.",
                                                           "sasl.oauthbearer.jwt.",
                                                           "sasl.oauthbearer.scope.claim.name",
                                                           "schema.registry.",
                                                           "security.providers",
                                                           "send.buffer.bytes",
                                                           "share.",
                                                           "socket.connection.setup.timeout.max.ms",
                                                           "specific.avro.reader",
                                                           "ssl.enabled.protocols",
                                                           "ssl.keymanager.algorithm",
                                                           "ssl.keystore.type",
                                                           "ssl.protocol",
                                                           "ssl.provider",
                                                           "ssl.secure.random.implementation",
                                                           "ssl.trustmanager.algorithm",
                                                           "ssl.truststore.password",
                                                           "ssl.truststore.type",
                                                           "transaction.two.phase.commit.enable",
                                                           "use.latest.version",
                                                           "value.deserializer",
                                                           "value.serializer",
                                                           "value.subject.name.strategy"});

// Some releases of librdkafka have these too, but with other values, or to no use for a client that joins no
// group.
constexpr auto kIgnoredInBoth = std::to_array<std::string_view>(
    {"client.dns.lookup", "enable.metrics.push", "group.instance.id", "group.protocol",
     "group.remote.assignor", "heartbeat.interval.ms", "max.poll.interval.ms", "session.timeout.ms",
     "metadata.recovery.", "partition.assignment.strategy", "retry.backoff.max.ms"});

constexpr auto kRenamed = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"fetch.max.wait.ms", "fetch.wait.max.ms"},
    {"max.request.size", "message.max.bytes"},
    {"sasl.oauthbearer.assertion.template.file", "sasl.oauthbearer.assertion.jwt.template.file"},
    {"ssl.keystore.certificate.chain", "ssl.certificate.pem"},
    {"ssl.keystore.key", "ssl.key.pem"},
    {"ssl.truststore.certificates", "ssl.ca.pem"},
});

// The options of Kafka's login modules, and of Strimzi's.
constexpr auto kLoginOptions = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"username", "sasl.username"},
    {"password", "sasl.password"},
    {"clientId", "sasl.oauthbearer.client.id"},
    {"clientSecret", "sasl.oauthbearer.client.secret"},
    {"scope", "sasl.oauthbearer.scope"},
    {"oauth.client.id", "sasl.oauthbearer.client.id"},
    {"oauth.client.secret", "sasl.oauthbearer.client.secret"},
    {"oauth.scope", "sasl.oauthbearer.scope"},
    {"oauth.token.endpoint.uri", "sasl.oauthbearer.token.endpoint.url"},
    {"ssl.truststore.location", "https.ca.location"},
    {"oauth.ssl.truststore.location", "https.ca.location"},
});

// Strimzi's ways to ask for a token, beside a client's id, secret and scope.
constexpr auto kOtherGrants = std::to_array<std::string_view>(
    {"oauth.audience", "oauth.access.token", "oauth.access.token.", "oauth.refresh.token",
     "oauth.refresh.token.", "oauth.client.assertion", "oauth.client.assertion.", "oauth.password.grant."});

bool is_listed(std::span<const std::string_view> list, std::string_view name) {
  return std::ranges::any_of(list, [&](std::string_view entry) {
    return entry.ends_with('.') ? name.starts_with(entry) : name == entry;
  });
}

// Empty if `name` is not among the first names of `table`.
std::string new_name(std::span<const std::pair<std::string_view, std::string_view>> table,
                     std::string_view name) {
  const auto found = std::ranges::find(table, name, [](const auto& entry) { return entry.first; });
  return std::string{found == table.end() ? "" : found->second};
}

[[noreturn]] void refuse(const Setting& setting, std::string_view problem) {
  throw UsageError{fmt::format("{}: {} {}", setting.place, setting.name, problem)};
}

// Each `name="value"` of a login line. The quotes may also be single, or missing. A comment has no name.
Properties login_options(const std::string& line) {
  static const RE2 option{
      R"re(/\*(?s:.*?)\*/|//.*|([\w.-]+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'|([^\s;]*)))re",
      RE2::Latin1};
  static const RE2 escape{R"(\\(.))", RE2::Latin1};
  Properties options;
  re2::StringPiece rest{line};
  for (std::string name, in_double, in_single, bare;
       RE2::FindAndConsume(&rest, option, &name, &in_double, &in_single, &bare);) {
    std::string value = in_double + in_single;
    RE2::GlobalReplace(&value, escape, R"(\1)");
    options.emplace_back(name, value + bare);
  }
  return options;
}

Properties translate_login(const Setting& setting) {
  constexpr std::string_view kExtension = "extension_";
  Properties properties;
  std::string extensions;
  for (const auto& [name, value] : login_options(setting.value)) {
    if (name.starts_with(kExtension)) {
      extensions +=
          fmt::format("{}{}={}", extensions.empty() ? "" : ",", name.substr(kExtension.size()), value);
    } else if (std::string ours = new_name(kLoginOptions, name); !ours.empty()) {
      properties.emplace_back(std::move(ours), expand(value, setting.place));
    } else if (is_listed(kOtherGrants, name)) {
      refuse(setting,
             fmt::format("has {}, which librdkafka cannot send: get the token with {}", name, kTokenCommand));
    }
  }
  if (!extensions.empty()) properties.emplace_back("sasl.oauthbearer.extensions", extensions);

  const auto names = [&](std::string_view module) { return setting.value.find(module) != std::string::npos; };
  const auto has = [&](std::string_view name) {
    return std::ranges::count(properties, name, &Property::first) > 0;
  };
  if (names("OAuthBearerLoginModule") || (has("sasl.username") && has("sasl.password"))) return properties;
  if (names("IAMLoginModule")) {
    refuse(setting,
           fmt::format("names Amazon's Java plug-in: use OAUTHBEARER with {} instead", kTokenCommand));
  }
  refuse(setting, "lacks a username or a password; other logins need librdkafka's own sasl.* settings");
}

// Java reads the token itself from a file: URL, and does so again when the token runs out.
Properties translate_token_file(std::string_view url) {
  std::string path{url.substr(url.find(':') + 1)};
  RE2::GlobalReplace(&path, "'", R"('\\'')");
  return {{std::string{kTokenCommand}, fmt::format("cat -- '{}'", path)}};
}

// Continuation lines leave PEM on one line, which Java reads and OpenSSL does not.
std::string with_line_breaks(std::string_view pem) {
  constexpr std::string_view kDashes = "-----";
  constexpr std::size_t kLineLength = 64;
  std::string lines;
  for (bool is_label = false; !pem.empty(); is_label = !is_label) {
    std::string part{pem.substr(0, pem.find(kDashes))};
    pem.remove_prefix(std::min(pem.size(), part.size() + kDashes.size()));
    if (is_label) {
      lines += fmt::format("{0}{1}{0}\n", kDashes, part);
      continue;
    }
    std::erase_if(part, is_space);
    for (std::size_t at = 0; at < part.size(); at += kLineLength)
      lines += part.substr(at, kLineLength) + '\n';
  }
  return lines;
}

// Java too goes by what a store holds rather than by its declared type.
Properties translate_store(const Setting& setting) {
  const std::string content = io::read_option_file(setting.place + ": " + setting.name, setting.value);
  const bool is_pem = content.find("-----BEGIN") != std::string::npos;
  const bool is_truststore = setting.name == "ssl.truststore.location";
  if (is_pem && is_truststore) return {{"ssl.ca.location", setting.value}};
  if (is_pem) return {{"ssl.certificate.location", setting.value}, {"ssl.key.location", setting.value}};
  if (is_truststore)
    refuse(setting, "must be PEM: convert it with `keytool -list -rfc -keystore STORE > ca.pem`");
  if (content.starts_with("\xFE\xED\xFE\xED")) {
    refuse(setting, "must be PEM or PKCS12: convert it with `keytool -importkeystore -deststoretype PKCS12`");
  }
  return {{setting.name, setting.value}};
}

// Java passes over a name that it does not know, so serialisers and frameworks keep theirs in the same file.
// One that bears on security, or looks like a misspelling of one that matters, is left for librdkafka to
// refuse.
bool is_foreign(const Setting& setting) {
  // Kafka Streams and Connect set their clients up under a prefix.
  static const RE2 of_client{R"((\w+\.)?(security|ssl|sasl|https|partitioner)[._].*|\w+\.partitioner)"};
  static const std::vector<std::string> vital{"security.protocol", "sasl.mechanism",    "sasl.jaas.config",
                                              "ssl.ca.location",   "bootstrap.servers", "enable.idempotence",
                                              "isolation.level",   "transactional.id",  "partitioner"};
  const ConfHandle trial{rd_kafka_conf_new()};
  std::array<char, 512> problem{};
  if (rd_kafka_conf_set(trial.get(), setting.name.c_str(), "", problem.data(), problem.size()) !=
      RD_KAFKA_CONF_UNKNOWN)
    return false;
  return setting.value.empty() || !(RE2::FullMatch(setting.name, of_client) || nearest(setting.name, vital));
}

// Java's ranges are wider.
std::string within_range(const std::string& name, const std::string& value) {
  constexpr auto kRanges = std::to_array<std::tuple<std::string_view, std::int64_t, std::int64_t>>(
      {{"batch.size", 1, INT32_MAX},
       {"connections.max.idle.ms", 0, INT32_MAX},
       {"message.max.bytes", 1000, 1'000'000'000}});
  const std::optional<std::int64_t> number = parse_integer(value);
  for (const auto& [limited, least, most] : kRanges) {
    if (name == limited && number) return std::to_string(std::clamp(*number, least, most));
  }
  return value;
}

Properties translate_expanded(const Setting& setting) {
  const std::string& name = setting.name;
  const std::string& value = setting.value;
  if (const std::string renamed = new_name(kRenamed, name); !renamed.empty()) {
    return {{renamed, renamed.ends_with(".pem") ? with_line_breaks(value) : within_range(renamed, value)}};
  }
  if (name == "sasl.oauthbearer.token.endpoint.url" && value.starts_with("file:"))
    return translate_token_file(value);
  if (name == "sasl.jaas.config") return translate_login(setting);
  if (name == "ssl.truststore.location" || name == "ssl.keystore.location")
    return value.empty() ? Properties{} : translate_store(setting);
  if (name == "ssl.endpoint.identification.algorithm" && value.empty()) return {{name, "none"}};
  if (name == "partitioner.class" || name == "partitioner.ignore.keys") {
    if (value.empty() || value == "false" || value.ends_with(".DefaultPartitioner")) return {};
    return {{std::string{kJavaPartitioner}, name}};
  }
  if (name == "auto.offset.reset" && (value == "none" || value.starts_with("by_duration")))
    return {{name, value == "none" ? "error" : "latest"}};
  if (setting.is_in_java_file && is_foreign(setting)) return {};
  return {{name, within_range(name, value)}};
}

}  // namespace

std::string expand(std::string_view value, std::string_view place) {
  constexpr std::string_view kProvider = "env:";
  if (!value.starts_with("${") || !value.ends_with('}')) return std::string{value};
  std::string variable{value.substr(2, value.size() - 3)};
  if (variable.starts_with(kProvider)) variable.erase(0, kProvider.size());
  if (variable.find(':') != std::string::npos)
    throw UsageError{fmt::format("{}: of Java's config providers, only ${{env:NAME}} can be read", place)};
  const char* found = std::getenv(variable.c_str());
  if (found == nullptr) throw UsageError{fmt::format("{}: ${} is not set", place, excerpt(variable))};
  return found;
}

bool is_java_only(std::string_view name) {
  return is_listed(kIgnored, name) || !new_name(kRenamed, name).empty() || name == "sasl.jaas.config" ||
         name == "ssl.truststore.location";
}

Properties translate(Setting setting) {
  if (is_listed(kIgnored, setting.name) || is_listed(kIgnoredInBoth, setting.name)) return {};
  setting.value = expand(setting.value, setting.place);
  return translate_expanded(setting);
}

}  // namespace ep::kafka
