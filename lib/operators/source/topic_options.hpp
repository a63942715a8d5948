// The options of ep-source that say what to read from Kafka.
#pragma once

#include "connect/kafka/consumer.hpp"
#include "connect/source/events/event_maker.hpp"
#include "operators/source/input_options.hpp"

namespace ep::source {

void add_kafka_options(cli::Tool& tool, kafka::ConsumerOptions& topic);

std::unique_ptr<Feed> kafka_feed(cli::Tool& tool, kafka::ConsumerOptions topic, const InputFlags& input,
                                 const Options& options, EventMaker& maker);

// Adds the arguments that a command suggested by --describe must repeat. They hold no secret.
void append_topic_arguments(std::vector<std::string>& words, const kafka::ConsumerOptions& topic);

}  // namespace ep::source
