#include "connect/kafka/producer.hpp"
#include "connect/sink/file_target.hpp"
#include "connect/sink/layouts.hpp"
#include "core/stream/reserved.hpp"
#include "host/cli/tool.hpp"
#include "host/run/sink.hpp"
#include "operators/source/kafka_options.hpp"

namespace {

void add_kafka_options(ep::cli::Tool& tool, ep::kafka::ProducerOptions& kafka) {
  using ep::kafka::Stamp;
  ep::add_kafka_client_options(tool, kafka.client);
  tool.add({"--topic", "TOPIC", "write to this Kafka topic"}, kafka.topic);
  tool.add({"--key", "EXPR", "the message key, which picks the partition"}, kafka.key);
  tool.add_callback({"--header", "NAME=EXPR", "add a message header"}, ep::cli::Tool::Uses::kMany,
                    [&](const std::vector<std::string>& values) {
                      const auto [name, text] = ep::cli::split_assignment(values.front());
                      kafka.headers.emplace_back(name, text);
                    });
  tool.add_choice({"--timestamp", "WHICH", "the message timestamp (default: event)"}, kafka.stamp,
                  {{"event", Stamp::kEventTime}, {"now", Stamp::kNow}});
  tool.add_expression_options();
}

}  // namespace

int main(int argc, char** argv) {
  ep::cli::Tool tool{
      {.name = "ep-sink",
       .summary = "end a pipeline: write the events alone",
       .usage = "[INPUT]",
       .example = "ep-source orders.jsonl --time ts | ep-filter 'amount > 400' | ep-sink -o large.jsonl"}};
  ep::run::FileTarget::Options file;
  using Format = ep::formats::OutputFormat;
  Format format = Format::kJsonLines;
  std::vector<std::string> columns;
  bool had_event = false;
  ep::run::Sink::Options sink{.had_event = &had_event};
  bool exit_status = false;
  tool.add({"-o,--output", "FILE", "write here (default: stdout)"}, file.path);
  tool.add({"--append", "", "add to that file instead of emptying it"}, file.append);
  tool.add_choice({"--format", "FORMAT", "how events are written (default: jsonl)"}, format,
                  {{"jsonl", Format::kJsonLines}, {"csv", Format::kCsv}, {"table", Format::kTable}});
  tool.add_callback({"--columns", "NAME,...", "for csv and table: write just these properties"},
                    ep::cli::Tool::Uses::kOnce,
                    [&](const auto& values) { columns = ep::formats::parse_columns(values[0]); });
  tool.add({"--time-as", "NAME", "add the event time as this property"}, sink.time_as);
  tool.add(ep::cli::not_shaping({"--exit-status", "", "exit 4 if there was no event"}), exit_status);
  ep::kafka::ProducerOptions kafka;
  add_kafka_options(tool, kafka);

  const auto make_target = [&]() -> std::unique_ptr<ep::run::Target> {
    if (kafka.given()) {
      if (file.path != "-" || file.append || format != Format::kJsonLines || !columns.empty()) {
        throw ep::UsageError{"-o, --append, --format and --columns are for files, not for Kafka"};
      }
      return ep::kafka::make_producer(kafka, tool.language(), ep::warnings_of(tool));
    }
    const bool is_stdout = ep::io::names_stdout(file.path);
    if (file.append && is_stdout) throw ep::UsageError{"--append needs -o FILE"};
    if (!is_stdout) tool.settings().own_outputs.push_back(file.path);
    file.layout = ep::formats::make_layout(format, columns, file);
    return std::make_unique<ep::run::FileTarget>(std::move(file));
  };
  const int status = tool.run(argc, argv, [&] {
    tool.set_destination(std::make_unique<ep::run::Sink>(tool.settings(), make_target(), sink));
    auto pass = std::make_unique<ep::PassThrough>();
    for (const std::string& name : columns) {
      // The stream has `_ep` with one more underscore.
      if (name != sink.time_as && !ep::is_reserved_name(name)) pass->expect_property(name);
    }
    return pass;
  });
  return status == 0 && exit_status && !had_event ? ep::run::kExitNoEvents : status;
}
