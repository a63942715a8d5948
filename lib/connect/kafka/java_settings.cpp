#include "connect/kafka/java_settings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <string>

#include "connect/io/file.hpp"
#include "core/base/error.hpp"
#include "core/base/text.hpp"

namespace ep::kafka {
namespace {

// These tune the Java client or its serialisers, or are for the members of a group. One that ends in a dot is
// a prefix. Any other unknown name is refused, since it may be a misspelt `security.protocol`.
constexpr auto kIgnored = std::to_array<std::string_view>({"apicurio.",
                                                           "auto.include.jmx.reporter",
                                                           "auto.register.schemas",
                                                           "basic.auth.",
                                                           "bearer.auth.",
                                                           "buffer.memory",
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
                                                           "sasl.login.",
                                                           "schema.registry.",
                                                           "security.providers",
                                                           "send.buffer.bytes",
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
                                                           "use.latest.version",
                                                           "value.deserializer",
                                                           "value.serializer",
                                                           "value.subject.name.strategy"});

// Some releases of librdkafka have these too, but with other values, or to no use for a client that joins no
// group.
constexpr auto kIgnoredInBoth = std::to_array<std::string_view>(
    {"client.dns.lookup", "enable.metrics.push", "group.instance.id", "group.protocol",
     "group.remote.assignor", "metadata.recovery.", "partition.assignment.strategy", "retry.backoff.max.ms"});

constexpr auto kRenamed = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"fetch.max.wait.ms", "fetch.wait.max.ms"},
    {"max.request.size", "message.max.bytes"},
    {"ssl.keystore.certificate.chain", "ssl.certificate.pem"},
    {"ssl.keystore.key", "ssl.key.pem"},
    {"ssl.truststore.certificates", "ssl.ca.pem"},
});

bool is_listed(std::span<const std::string_view> list, std::string_view name) {
  return std::ranges::any_of(list, [&](std::string_view entry) {
    return entry.ends_with('.') ? name.starts_with(entry) : name == entry;
  });
}

const std::pair<std::string_view, std::string_view>* find_renamed(std::string_view name) {
  const auto* found = std::ranges::find(kRenamed, name, [](const auto& entry) { return entry.first; });
  return found == kRenamed.end() ? nullptr : found;
}

[[noreturn]] void refuse(const Setting& setting, std::string_view problem) {
  throw UsageError{fmt::format("{}: {} {}", setting.place, setting.name, problem)};
}

// The value of `name="value"` in a login line.
std::optional<std::string> jaas_option(std::string_view line, std::string_view name) {
  for (std::size_t at = line.find(name); at != std::string_view::npos; at = line.find(name, at + 1)) {
    std::string_view rest = trim(line.substr(at + name.size()));
    if (at == 0 || !is_space(line[at - 1]) || !rest.starts_with('=')) continue;
    rest = trim(rest.substr(1));
    if (!rest.starts_with('"') && !rest.starts_with('\''))
      return std::string{rest.substr(0, rest.find_first_of(" ;"))};
    std::string value;
    for (std::size_t i = 1; i < rest.size() && rest[i] != rest.front(); ++i) {
      if (rest[i] == '\\' && i + 1 < rest.size()) ++i;
      value.push_back(rest[i]);
    }
    return value;
  }
  return std::nullopt;
}

Properties translate_login(const Setting& setting) {
  const std::optional<std::string> user = jaas_option(setting.value, "username");
  const std::optional<std::string> password = jaas_option(setting.value, "password");
  if (!user || !password) {
    refuse(setting, "lacks a username or a password; other logins need librdkafka's own sasl.* settings");
  }
  return {{"sasl.username", *user}, {"sasl.password", *password}};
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

}  // namespace

bool is_java_only(std::string_view name) {
  return is_listed(kIgnored, name) || find_renamed(name) != nullptr || name == "sasl.jaas.config" ||
         name == "ssl.truststore.location";
}

Properties translate(const Setting& setting) {
  const auto& [name, value, place] = setting;
  if (is_listed(kIgnored, name) || is_listed(kIgnoredInBoth, name)) return {};
  if (const auto* renamed = find_renamed(name)) {
    return {
        {std::string{renamed->second}, renamed->second.ends_with(".pem") ? with_line_breaks(value) : value}};
  }
  if (name == "sasl.jaas.config") return translate_login(setting);
  if (name == "ssl.truststore.location" || name == "ssl.keystore.location") return translate_store(setting);
  if (name == "ssl.endpoint.identification.algorithm" && value.empty()) return {{name, "none"}};
  if (name == "auto.offset.reset" && value == "none") return {{name, "error"}};
  return {{name, value}};
}

}  // namespace ep::kafka
