#include "operators/source/input_options.hpp"

#include <cstdlib>

#include "connect/formats/file_reader.hpp"
#include "connect/io/file.hpp"
#include "core/base/text.hpp"
#include "core/time/civil.hpp"

namespace ep::source {
namespace {

avro::PayloadOptions payload_options(const InputFlags& flags, bool reads_kafka) {
  avro::PayloadOptions payload{.limits = flags.events.limits};
  if (flags.format == "json") payload.format = avro::PayloadFormat::kJson;
  // A container file brings its own schema.
  if (flags.format == "avro" && (flags.schema || reads_kafka)) {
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

}  // namespace

void add_input_options(cli::Tool& tool, InputFlags& flags) {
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
  tool.add({"--describe", "", "report what the input holds, instead of writing events"}, flags.describe);
}

void add_event_options(cli::Tool& tool, InputFlags& flags) {
  EventOptions& events = flags.events;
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

void complete_event_options(cli::Tool& tool, InputFlags& flags, bool reads_kafka) {
  EventOptions& events = flags.events;
  events.language = tool.language();
  events.limits = {tool.settings().max_record, tool.settings().max_depth};
  events.text = flags.format == "text";
  events.payload = payload_options(flags, reads_kafka);
  if (flags.schema) tool.settings().option_files.push_back(*flags.schema);
  events.find_time = !flags.describe;
  if (flags.year != 0) events.year = static_cast<int>(flags.year);
  for (const auto& [path, type] : flags.casts) events.casts.push_back({path, to_lower(type)});
  for (const auto& [property, header] : flags.headers) events.headers.push_back({property, header});
}

void append_input_arguments(std::vector<std::string>& words, const InputFlags& flags) {
  if (flags.schema) words.insert(words.end(), {"--schema", *flags.schema});
  if (flags.registry) {
    const bool has_password = flags.registry->find('@') != std::string::npos;
    words.insert(words.end(), {"--registry", has_password ? "URL" : *flags.registry});
  }
  if (flags.registry_user) words.insert(words.end(), {"--registry-user", *flags.registry_user});
  if (flags.registry_ca) words.insert(words.end(), {"--registry-ca", *flags.registry_ca});
}

}  // namespace ep::source
