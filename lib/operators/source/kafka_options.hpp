// The options with which ep-source and ep-sink reach Kafka.
#pragma once

#include "connect/kafka/config.hpp"
#include "host/cli/tool.hpp"

namespace ep {

// None of them shapes state: they hold credentials, and brokers come and go while a checkpoint stays valid.
inline void add_kafka_client_options(cli::Tool& tool, kafka::ClientOptions& client) {
  tool.add(cli::ignored_by_checkpoints({"--brokers", "LIST", "Kafka brokers, as HOST:PORT,..."}),
           client.brokers);
  tool.add(cli::ignored_by_checkpoints({"-X", "KEY=VALUE", "a librdkafka setting"}), client.settings);
  tool.add_callback(cli::ignored_by_checkpoints({"-F", "FILE", "a file of librdkafka settings"}),
                    cli::Tool::Uses::kMany, [&](const std::vector<std::string>& values) {
                      client.files.push_back(values.front());
                      tool.settings().option_files.push_back(values.front());
                    });
}

inline kafka::Warn warnings_of(cli::Tool& tool) {
  return [&tool](std::string_view message) { run::say(tool.settings(), message); };
}

}  // namespace ep
