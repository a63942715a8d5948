#include "connect/kafka/config.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "connect/http/token.hpp"
#include "connect/io/file.hpp"
#include "connect/kafka/java_settings.hpp"
#include "core/base/error.hpp"
#include "core/base/text.hpp"

namespace ep::kafka {
namespace {

bool is_secret(std::string_view name) {
  constexpr std::array<std::string_view, 6> kSigns{"password", "passphrase", "secret",
                                                   "key.pem",  "jaas",       "oauthbearer.config"};
  return std::ranges::any_of(kSigns, [&](std::string_view sign) { return name.find(sign) != name.npos; });
}

// Whether a secret could be in a message by chance, as a word or a number or part of one. A mask there would
// garble the message, and the gap would give the secret away.
bool could_be_ordinary_text(std::string_view secret) {
  constexpr std::size_t kShortestMixed = 6;
  constexpr std::size_t kLongestWord = 15;
  const bool is_word = std::ranges::all_of(secret, is_letter) || std::ranges::all_of(secret, is_digit);
  return is_word ? secret.size() <= kLongestWord : secret.size() < kShortestMixed;
}

// Whether what stands between the two is quoted as a value: "it", 'it', name=it, or a closing `cause: it`.
bool is_shown_as_value(std::string_view before, std::string_view after) {
  if (before.ends_with('"') || before.ends_with('\'')) return after.starts_with(before.back());
  if (before.ends_with('=')) return after.empty() || after.find_first_of(" ,;)\"'") == 0;
  return before.ends_with(": ") && after.empty();
}

// One name for each setting that we look at. kcat marks the settings of a topic with a prefix.
std::string_view canonical(std::string_view name) {
  if (name == "metadata.broker.list") return "bootstrap.servers";
  if (name == "request.required.acks" || name == "topic.request.required.acks") return "acks";
  if (name == "message.send.max.retries") return "retries";
  if (name == "max.in.flight.requests.per.connection") return "max.in.flight";
  if (name == "sasl.oauthbearer.client.credentials.client.id") return "sasl.oauthbearer.client.id";
  if (name == "sasl.oauthbearer.client.credentials.client.secret") return "sasl.oauthbearer.client.secret";
  if (name == "sasl.mechanisms") return "sasl.mechanism";
  if (name.starts_with("topic.") && !name.starts_with("topic.metadata.") && name != "topic.blacklist") {
    name.remove_prefix(name.find('.') + 1);
  }
  return name;
}

}  // namespace

Config::Config(const ClientOptions& options, Use use) {
  for (const std::string& path : options.files) {
    for (const Setting& setting : parse_properties(path, io::read_option_file("-F", path))) add(setting);
  }
  if (const char* password = std::getenv("EP_KAFKA_PASSWORD"))
    set("sasl.password", password, "EP_KAFKA_PASSWORD");
  for (const std::string& text : options.settings) add(parse_assignment(text, "-X"));
  if (options.brokers) set("bootstrap.servers", *options.brokers, "--brokers");
  const std::string_view brokers = find("bootstrap.servers");
  if (trim(brokers).empty()) throw UsageError{"Kafka needs --brokers LIST"};
  if (brokers.find('@') != std::string_view::npos) {
    throw UsageError{"--brokers takes no credentials: use -X sasl.username=NAME and EP_KAFKA_PASSWORD"};
  }
  if (const auto name = remove(kJavaPartitioner); name && use == Use::kWriting) {
    throw UsageError{
        fmt::format("{}: {} would place messages in a way of Java's: use librdkafka's `partitioner` instead",
                    place_of(std::string{kJavaPartitioner}), *name)};
  }
  // To Java this limit is soft, as it is to the brokers. librdkafka refuses one that is below a message's.
  const std::int64_t message_bytes = number("message.max.bytes", kDefaultMaxMessageBytes);
  if (const std::string name = "fetch.max.bytes"; number(name, message_bytes) < message_bytes)
    set(name, std::to_string(message_bytes), std::string{place_of(name)});
  complete_oauth();
  // A secret that holds another must go first, or the rest of it would show.
  std::ranges::sort(secrets_, std::greater{}, &std::string::size);
}

void Config::add(const Setting& setting) {
  for (const auto& [name, value] : translate(setting)) set(canonical(name), value, setting.place);
}

// A source of tokens says all that is needed about the mechanism.
void Config::complete_oauth() {
  const std::string endpoint = "sasl.oauthbearer.token.endpoint.url";
  const std::string source = find(kTokenCommand).empty() ? endpoint : std::string{kTokenCommand};
  const bool has_source = !find(source).empty();
  if (has_source && find("sasl.mechanism").empty()) set("sasl.mechanism", "OAUTHBEARER", place_of(source));
  std::optional<std::string> script = remove(kTokenCommand);
  if (find("sasl.mechanism") != "OAUTHBEARER" || !to_lower(find("security.protocol")).starts_with("sasl"))
    return;
  if (script && !script->empty()) {
    token_command_ = std::make_shared<http::TokenCommand>(std::move(*script));
    remove("sasl.oauthbearer.method");
  } else if (has_source) {
    set("sasl.oauthbearer.method", "oidc", place_of(source));
  } else if (find("sasl.oauthbearer.method").empty() &&
             find("enable.sasl.oauthbearer.unsecure.jwt") != "true") {
    throw UsageError{
        fmt::format("{}: OAUTHBEARER needs {} or {}", place_of("sasl.mechanism"), endpoint, kTokenCommand)};
  }
}

void Config::set(std::string_view name, std::string_view value, std::string_view place) {
  remove(name);
  properties_.emplace_back(name, value);
  places_[std::string{name}] = place;
  if (is_secret(name) && !value.empty()) secrets_.emplace_back(value);
}

std::string_view Config::find(std::string_view name) const {
  const auto found = std::ranges::find(properties_, name, &Property::first);
  return found == properties_.end() ? std::string_view{} : found->second;
}

std::int64_t Config::number(std::string_view name, std::int64_t otherwise) const {
  return parse_integer(find(name)).value_or(otherwise);
}

std::optional<std::string> Config::remove(std::string_view name) {
  const auto found = std::ranges::find(properties_, name, &Property::first);
  if (found == properties_.end()) return std::nullopt;
  std::string value = std::move(found->second);
  properties_.erase(found);
  return value;
}

std::string Config::place_for(std::string_view message) const {
  if (message.find("SASL mechanism") != std::string_view::npos) message = "sasl.mechanism";
  const std::string* first = nullptr;
  for (const auto& [name, value] : properties_) {
    if (message.find(name) < (first == nullptr ? std::string_view::npos : message.find(*first)))
      first = &name;
  }
  return first == nullptr ? "Kafka settings" : place_of(*first);
}

std::string Config::redact(std::string_view text) const {
  constexpr std::string_view kMask = "***";
  std::string safe{trim(text)};
  for (const std::string& secret : secrets_) {
    const bool is_ordinary = could_be_ordinary_text(secret);
    for (std::size_t at = safe.find(secret); at != std::string::npos; at = safe.find(secret, at + 1)) {
      const std::string_view whole = safe;
      if (is_ordinary && !is_shown_as_value(whole.substr(0, at), whole.substr(at + secret.size()))) continue;
      safe.replace(at, secret.size(), kMask);
      at += kMask.size() - 1;
    }
  }
  return printable(safe);
}

}  // namespace ep::kafka
