// The options with which ep-source and ep-sink reach Kafka.
#pragma once

#include "cli/tool.hpp"
#include "kafka/config.hpp"

namespace ep {

// None of them shapes state: they hold credentials, and brokers come and go while a checkpoint stays valid.
inline void add_kafka_client_options(cli::Tool& tool, kafka::ClientOptions& client) {
  tool.add({.name = "--brokers",
            .value = "LIST",
            .help = "Kafka brokers, as HOST:PORT,...",
            .shapes_state = false},
           client.brokers);
  tool.add({.name = "-X", .value = "KEY=VALUE", .help = "a librdkafka setting", .shapes_state = false},
           client.settings);
  tool.add({.name = "-F", .value = "FILE", .help = "a file of librdkafka settings", .shapes_state = false},
           client.files);
}

inline kafka::Warn warnings_of(cli::Tool& tool) {
  return [&tool](std::string_view message) { run::say(tool.settings(), message); };
}

}  // namespace ep
