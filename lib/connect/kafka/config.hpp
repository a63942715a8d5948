// The user's librdkafka settings, from -F, -X and the environment, and the secrets among them.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace ep::kafka {

// Takes a line for stderr.
using Warn = std::function<void(std::string_view)>;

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
  // Later sources win: -F, EP_KAFKA_PASSWORD, -X, --brokers. Throws UsageError.
  explicit Config(const ClientOptions& options);

  const Properties& properties() const { return properties_; }
  // Empty if it is not set.
  std::string_view find(std::string_view name) const;
  // Drops a setting that would break a promise of ours. Returns the value that it had.
  std::optional<std::string> remove(std::string_view name);

  // For any text of librdkafka's that is to be printed.
  std::string redact(std::string_view text) const;

 private:
  void read_file(const std::string& path);
  void assign(std::string_view line, std::string_view place);
  void set(std::string_view name, std::string_view value);

  Properties properties_;
  std::vector<std::string> secrets_;
};

// Throws UsageError for a name that Kafka does not allow.
void check_topic_name(std::string_view topic);

}  // namespace ep::kafka
