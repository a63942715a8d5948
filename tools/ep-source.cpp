// ep-source: starts a stream from files, topic dumps or Kafka.
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/tool.hpp"
#include "io/file.hpp"
#include "kafka/consumer.hpp"
#include "kafka_options.hpp"
#include "source/describe.hpp"
#include "source/engine.hpp"
#include "source/file_feed.hpp"

namespace {

using namespace ep;
using Uses = cli::Tool::Uses;
using Values = std::vector<std::string>;

struct Flags {
  source::Options options;
  std::string format;
  std::optional<std::string> schema;
  std::optional<std::string> registry;
  std::optional<std::string> registry_user;
  std::optional<std::string> registry_ca;
  kafka::ConsumerOptions kafka;
  std::vector<cli::Assignment> casts;
  std::vector<cli::Assignment> headers;
  std::uint64_t year = 0;
  bool follow = false;
  bool describe = false;
};

source::Lateness parse_lateness(const std::string& text) {
  if (text == "all") return {source::Lateness::Kind::kAll};
  return {source::Lateness::Kind::kDuration, parse_duration(text)};
}

double parse_speed(const std::string& text) {
  char* end = nullptr;
  const double speed = std::strtod(text.c_str(), &end);
  if (*end == '\0' && speed >= 1e-6 && speed <= 1e12) return speed;
  throw UsageError{fmt::format("\"{}\" is not a number from 0.000001 to 1e12", excerpt(text))};
}

void add_input_options(cli::Tool& tool, Flags& flags) {
  std::vector<std::pair<std::string, std::string>> choices{{"avro", "avro"},
                                                           {"avro-registry", "avro-registry"}};
  for (const std::string& name : formats::format_names()) choices.emplace_back(name, name);
  tool.add_choice({"--format", "FORMAT", "read this format instead of detecting it"}, flags.format, choices);
  tool.add({"--schema", "FILE", "the Avro schema of the messages"}, flags.schema);
  tool.add(cli::not_shaping({"--registry", "URL", "the schema registry"}), flags.registry);
  tool.add(cli::not_shaping({"--registry-user", "USER", "log in to the registry, with EP_REGISTRY_PASSWORD"}),
           flags.registry_user);
  tool.add(cli::not_shaping({"--registry-ca", "FILE", "trust these certificates for the registry"}),
           flags.registry_ca);
  tool.add({"--follow", "", "keep reading files as they grow or are rotated"}, flags.follow);
  tool.add({"--describe", "", "report what the input holds, instead of writing events"}, flags.describe);
}

void add_kafka_options(cli::Tool& tool, kafka::ConsumerOptions& topic) {
  add_kafka_client_options(tool, topic.client);
  tool.add({"--topic", "TOPIC", "read this Kafka topic"}, topic.topic);
  tool.add({"--from", "WHEN", "start at beginning (default), end, a time, or a duration ago"}, topic.from);
  tool.add({"--to", "WHEN", "stop at end or at a time, instead of running on"}, topic.to);
  tool.add({"--group", "ID", "start from this group's offsets, and commit to it"}, topic.group);
  const auto choose_by = [&topic](auto parse) {
    return [&topic, parse](const Values& values) {
      if (topic.partitions) throw UsageError{"give only one of --partitions and --shard"};
      topic.partitions = parse(values.front());
    };
  };
  tool.add_callback({"--partitions", "LIST", "read only these partitions, such as 0,2,4-7"}, Uses::kOnce,
                    choose_by(kafka::PartitionChoice::list));
  tool.add_callback({"--shard", "I/N", "read share I, from 1, of N shares of the partitions"}, Uses::kOnce,
                    choose_by(kafka::PartitionChoice::shard));
}

void add_event_options(cli::Tool& tool, Flags& flags) {
  source::EventOptions& events = flags.options.events;
  tool.add({"--name", "NAME", "the name of the stream"}, events.name);
  tool.add({"--time", "EXPR", "the event time, usually a property"}, events.time);
  tool.add({"--time-format", "FORMAT", "seconds, millis, micros, nanos or a Java pattern"},
           events.time_format);
  tool.add_number({"--year", "YEAR", "the year of the first time that names none"}, flags.year,
                  calendar::kFirstYear, calendar::kLastYear);
  tool.add_expression_options();
  tool.add({"--cast", "PATH=TYPE", "convert a property"}, flags.casts);
  tool.add({"--keep", "PATH", "keep only these properties"}, events.keep);
  tool.add({"--drop", "PATH", "leave out a property"}, events.drop);
  tool.add({"--time-as", "NAME", "add the Kafka timestamp as a property (default: event_time)"},
           events.time_as);
  tool.add({"--key-as", "NAME", "add the message key as a property"}, events.key_as);
  tool.add({"--header-as", "NAME=HEADER", "add a message header as a property"}, flags.headers);
  tool.add({"--meta-as", "NAME", "add topic, partition, offset and timestamp as a property"}, events.meta_as);
  tool.add({"--keep-tombstones", "", "make events of messages without a payload"}, events.keep_tombstones);
}

void add_timing_options(cli::Tool& tool, source::Timing& timing) {
  tool.add_callback({"--lateness", "DUR", "how far events may be out of order, or `all`"}, Uses::kOnce,
                    [&](const Values& values) { timing.lateness = parse_lateness(values.front()); });
  tool.add({"--sort", "", "write events in event-time order"}, timing.sort);
  tool.add(cli::not_shaping({"--idle", "DUR", "when a quiet live input counts as idle (default: 5s)"}),
           timing.idle);
  tool.add(cli::not_shaping(
               {"--max-ahead", "DUR", "live events further in the future move no watermark (default: 1d)"}),
           timing.max_ahead);
  tool.add_callback(cli::not_shaping({"--speed", "N", "replay at N times the pace of event time"}),
                    Uses::kOnce, [&](const Values& values) { timing.speed = parse_speed(values.front()); });
  tool.add(cli::not_shaping({"--checkpoint-every", "DUR", "the time between checkpoints (default: 10s)"}),
           timing.checkpoint_every);
}

avro::PayloadOptions payload_options(const Flags& flags) {
  avro::PayloadOptions payload{.limits = flags.options.events.limits};
  if (flags.format == "json") payload.format = avro::PayloadFormat::kJson;
  // A container file brings its own schema.
  if (flags.format == "avro" && (flags.schema || flags.kafka.given())) {
    payload.format = avro::PayloadFormat::kAvro;
  }
  if (flags.format == "avro-registry") payload.format = avro::PayloadFormat::kAvroRegistry;
  if (flags.schema) payload.schema = io::read_option_file("--schema", *flags.schema);
  if (flags.registry) {
    payload.registry = {.url = *flags.registry, .user = flags.registry_user, .ca_file = flags.registry_ca};
    if (const char* password = std::getenv("EP_REGISTRY_PASSWORD")) payload.registry->password = password;
  }
  return payload;
}

void complete_event_options(cli::Tool& tool, Flags& flags) {
  source::EventOptions& events = flags.options.events;
  events.language = tool.language();
  events.limits = {tool.settings().max_record, tool.settings().max_depth};
  events.text = flags.format == "text";
  events.payload = payload_options(flags);
  if (flags.schema) tool.settings().option_files.push_back(*flags.schema);
  events.find_time = !flags.describe;
  if (flags.year != 0) events.year = static_cast<int>(flags.year);
  for (const auto& [path, type] : flags.casts) events.casts.push_back({path, to_lower(type)});
  for (const auto& [property, header] : flags.headers) events.headers.push_back({property, header});
}

std::unique_ptr<source::Feed> file_feed(cli::Tool& tool, const Flags& flags, source::EventMaker& maker) {
  source::FileOptions files{.paths = tool.arguments(),
                            .follow = flags.follow && !flags.describe,
                            .checkpoints = tool.settings().checkpoint_directory.has_value(),
                            .look_ahead = !flags.describe};
  if (files.paths.empty()) files.paths.emplace_back("-");
  if (std::count(files.paths.begin(), files.paths.end(), "-") > 1) {
    throw UsageError{"stdin can be read only once"};
  }
  if (!flags.format.starts_with("avro")) files.format = flags.format;
  for (const std::string& path : files.paths) tool.settings().inputs.push_back({path});
  return std::make_unique<source::FileFeed>(files, flags.options, maker);
}

std::unique_ptr<source::Feed> kafka_feed(cli::Tool& tool, const Flags& flags) {
  if (!tool.arguments().empty() || flags.follow) {
    throw UsageError{
        "files and --follow do not go with the options for Kafka, such as --topic, --from and --to"};
  }
  kafka::ConsumerOptions options = flags.kafka;
  options.wants_headers = flags.describe || flags.registry || !flags.headers.empty();
  if (flags.describe) {
    options.group.reset();
    if (!options.to) options.to = "end";
  }
  return kafka::make_consumer(options, tool.language().zone);
}

// The arguments that say what to read, for the command that --describe suggests.
source::InputCommand input_command(cli::Tool& tool, const Flags& flags) {
  Values words = tool.arguments();
  const kafka::ClientOptions& client = flags.kafka.client;
  if (client.brokers) words.insert(words.end(), {"--brokers", *client.brokers});
  for (const std::string& file : client.files) words.insert(words.end(), {"-F", file});
  if (!client.settings.empty()) words.insert(words.end(), {"-X", "..."});
  if (flags.kafka.topic) words.insert(words.end(), {"--topic", *flags.kafka.topic});
  if (flags.kafka.from) words.insert(words.end(), {"--from", *flags.kafka.from});
  if (flags.kafka.to) words.insert(words.end(), {"--to", *flags.kafka.to});
  if (flags.schema) words.insert(words.end(), {"--schema", *flags.schema});
  if (flags.registry) {
    const bool has_password = flags.registry->find('@') != std::string::npos;
    words.insert(words.end(), {"--registry", has_password ? "URL" : *flags.registry});
  }
  if (flags.registry_user) words.insert(words.end(), {"--registry-user", *flags.registry_user});
  if (flags.registry_ca) words.insert(words.end(), {"--registry-ca", *flags.registry_ca});
  return {.arguments = words, .format = flags.format, .is_endless = flags.kafka.given() && !flags.kafka.to};
}

}  // namespace

int main(int argc, char** argv) {
  cli::Tool tool{
      {.name = "ep-source",
       .summary = "start a stream from files, topic dumps or Kafka",
       .usage = "[FILE... | --brokers LIST --topic TOPIC]",
       .example = "ep-source orders.jsonl.gz --time created | ep-filter 'amount > 100' | ep-sink"}};
  Flags flags;
  add_input_options(tool, flags);
  add_kafka_options(tool, flags.kafka);
  add_event_options(tool, flags);
  add_timing_options(tool, flags.options.timing);
  return tool.main(argc, argv, [&] {
    if (flags.describe && flags.kafka.given() && !flags.kafka.topic) {
      tool.print_report(kafka::describe_topics(flags.kafka.client, warnings_of(tool)));
      return 0;
    }
    complete_event_options(tool, flags);
    source::EventMaker maker{flags.options.events};
    const std::unique_ptr<source::Feed> feed =
        flags.kafka.given() ? kafka_feed(tool, flags) : file_feed(tool, flags, maker);
    if (!flags.describe) return source::write_stream(*feed, maker, flags.options, tool.settings());
    tool.print_report(source::describe(*feed, maker, input_command(tool, flags)));
    return 0;
  });
}
