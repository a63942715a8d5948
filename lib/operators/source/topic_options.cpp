#include "operators/source/topic_options.hpp"

#include "core/base/error.hpp"
#include "operators/source/kafka_options.hpp"

namespace ep::source {

void add_kafka_options(cli::Tool& tool, kafka::ConsumerOptions& topic) {
  add_kafka_client_options(tool, topic.client);
  tool.add_callback({"--topic", "TOPIC", "read this Kafka topic, or those that match ^REGEX"},
                    cli::Tool::Uses::kMany, [&topic](const std::vector<std::string>& values) {
                      (topic.topic ? *topic.topic : topic.topic.emplace()).add(values.front());
                    });
  tool.add({"--from", "WHEN",
            "start at beginning (default) or end; for Kafka also a time, 2h, offset:N or last:N"},
           topic.from);
  tool.add({"--to", "WHEN", "stop at end, at a time or at offset:N, instead of running on"}, topic.to);
  tool.add({"--group", "ID", "start from this group's offsets, and commit to it"}, topic.group);
  tool.add(
      cli::ignored_by_checkpoints(
          {"--payload-only", "", "leave the keys, headers and tombstones of messages out of the stream"}),
      topic.payload_only);
  tool.add(cli::ignored_by_checkpoints(
               {"--max-writer-lag", "DUR", "how far a pipeline that writes the topic may hold time back"}),
           topic.max_writer_lag);
  const auto choose_by = [&topic](auto parse) {
    return [&topic, parse](const std::vector<std::string>& values) {
      if (topic.partitions) throw UsageError{"give only one of --partitions and --shard"};
      topic.partitions = parse(values.front());
    };
  };
  tool.add_callback({"--partitions", "LIST", "read only these partitions, such as 0,2,4-7"},
                    cli::Tool::Uses::kOnce, choose_by(kafka::PartitionChoice::list));
  tool.add_callback({"--shard", "I/N", "read share I, from 1, of N shares of the partitions"},
                    cli::Tool::Uses::kOnce, choose_by(kafka::PartitionChoice::shard));
}

std::unique_ptr<Feed> kafka_feed(cli::Tool& tool, kafka::ConsumerOptions topic, const InputFlags& input,
                                 const Options& options, EventMaker& maker) {
  topic.reads_headers = input.describe || input.schemas.registry || input.schemas.file ||
                        !options.events.time || options.events.time_as || !input.headers.empty();
  topic.lateness = options.timing.lateness;
  if (input.describe) {
    topic.group.reset();
    topic.payload_only = true;
    if (!topic.to) topic.to = "end";
  }
  return kafka::make_consumer(topic, tool.language().zone, input.describe ? nullptr : &maker);
}

void append_topic_arguments(std::vector<std::string>& words, const kafka::ConsumerOptions& topic) {
  const kafka::ClientOptions& client = topic.client;
  if (client.brokers) words.insert(words.end(), {"--brokers", *client.brokers});
  for (const std::string& file : client.files) words.insert(words.end(), {"-F", file});
  if (!client.settings.empty()) words.insert(words.end(), {"-X", "..."});
  const kafka::TopicChoice topics = topic.topic.value_or(kafka::TopicChoice{});
  for (const std::string& each : topics.arguments()) words.insert(words.end(), {"--topic", each});
  if (topic.from) words.insert(words.end(), {"--from", *topic.from});
  if (topic.to) words.insert(words.end(), {"--to", *topic.to});
}

}  // namespace ep::source
