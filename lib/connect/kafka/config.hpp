// The user's librdkafka settings, from -F, -X and the environment, and the secrets among them.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "connect/kafka/properties_file.hpp"

namespace ep::http {
class TokenCommand;
}

namespace ep::kafka {

// Takes a line for stderr.
using Warn = std::function<void(std::string_view)>;

// The one setting that is ours rather than librdkafka's.
inline constexpr std::string_view kTokenCommand = "sasl.oauthbearer.token.command";

inline constexpr std::int64_t kDefaultMaxMessageBytes = 1'000'000;

using Property = std::pair<std::string, std::string>;
using Properties = std::vector<Property>;

struct ClientOptions {
  std::optional<std::string> brokers;
  std::vector<std::string> files;     // -F
  std::vector<std::string> settings;  // -X KEY=VALUE

  bool given() const { return brokers || !files.empty() || !settings.empty(); }
};

class Config {
 public:
  enum class Use { kReading, kWriting };

  // Later sources win: -F, EP_KAFKA_PASSWORD, -X, --brokers. Throws UsageError.
  explicit Config(const ClientOptions& options, Use use = Use::kReading);

  const Properties& properties() const { return properties_; }
  // Empty if it is not set.
  std::string_view find(std::string_view name) const;
  std::int64_t number(std::string_view name, std::int64_t otherwise) const;
  // Where one of the properties was set: "client.properties:7".
  const std::string& place_of(const std::string& name) const { return places_.at(name); }
  void set(std::string_view name, std::string_view value, std::string_view place);
  // Drops a setting that would break a promise of ours. Returns the value that it had.
  std::optional<std::string> remove(std::string_view name);

  // Null without kTokenCommand. The copies of a Config share it, so that their clients need only one token.
  http::TokenCommand* token_command() const { return token_command_.get(); }

  // Where the setting was made that a message of librdkafka's is about, or else "Kafka settings".
  std::string place_for(std::string_view message) const;
  // For any text of librdkafka's that is to be printed.
  std::string redact(std::string_view text) const;

 private:
  void add(const Setting& setting);
  void complete_oauth();

  std::map<std::string, std::string> places_;
  Properties properties_;
  std::vector<std::string> secrets_;
  std::shared_ptr<http::TokenCommand> token_command_;
};

}  // namespace ep::kafka
