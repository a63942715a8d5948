// ep-source: starts a stream from files, topic dumps or Kafka.
#include "connect/source/events/describe.hpp"
#include "core/base/error.hpp"
#include "host/source/engine.hpp"
#include "operators/source/file_options.hpp"
#include "operators/source/kafka_options.hpp"
#include "operators/source/topic_options.hpp"

int main(int argc, char** argv) {
  using namespace ep;
  cli::Tool tool{
      {.name = "ep-source",
       .summary = "start a stream from files, topic dumps or Kafka",
       .usage = "[FILE... | --brokers LIST --topic TOPIC]",
       .example = "ep-source orders.jsonl.gz --time created | ep-filter 'amount > 100' | ep-sink"}};
  source::InputFlags input;
  source::FileFlags files;
  kafka::ConsumerOptions topic;
  source::Options options;
  source::add_input_options(tool, input);
  source::add_file_options(tool, files);
  source::add_kafka_options(tool, topic);
  source::add_event_options(tool, input);
  source::add_timing_options(tool, options.timing);

  return tool.main(argc, argv, [&] {
    if (input.describe && topic.given() && !topic.topic) {
      tool.print_report(kafka::describe_topics(topic.client, warnings_of(tool)));
      return 0;
    }
    source::complete_event_options(tool, input, topic.given());
    options.events = input.events;
    source::EventMaker maker{options.events};
    if (topic.given() && (!tool.arguments().empty() || files.follow)) {
      throw UsageError{
          "files and --follow do not go with the options for Kafka, such as --topic, --from and --to"};
    }
    const std::unique_ptr<source::Feed> feed = topic.given()
                                                   ? source::kafka_feed(tool, topic, input, options, maker)
                                                   : source::file_feed(tool, files, input, options, maker);
    if (!input.describe) return source::write_stream(*feed, maker, options, tool.settings());

    source::InputCommand command{
        .arguments = tool.arguments(), .format = input.format, .is_endless = topic.given() && !topic.to};
    source::append_topic_arguments(command.arguments, topic);
    source::append_input_arguments(command.arguments, input);
    tool.print_report(source::describe(*feed, maker, command));
    return 0;
  });
}
