// The options of ep-sink.
#include "connect/kafka/producer.hpp"
#include "connect/sink/file_target.hpp"
#include "connect/sink/layouts.hpp"
#include "core/stream/reserved.hpp"
#include "host/run/sink.hpp"
#include "operators/common/tools.hpp"
#include "operators/source/kafka_options.hpp"

namespace ep::operators {
namespace {

void add_kafka_options(cli::Tool& tool, kafka::ProducerOptions& kafka) {
  using kafka::Stamp;
  add_kafka_client_options(tool, kafka.client);
  tool.add({"--topic", "TOPIC", "write to this Kafka topic"}, kafka.topic);
  tool.add({"--key", "EXPR", "the message key, which picks the partition"}, kafka.key);
  tool.add_callback({"--header", "NAME=EXPR", "add a message header"}, cli::Tool::Uses::kMany,
                    [&](const std::vector<std::string>& values) {
                      const auto [name, text] = cli::split_assignment(values.front());
                      kafka.headers.emplace_back(name, text);
                    });
  tool.add_choice({"--timestamp", "WHICH", "the message timestamp (default: event)"}, kafka.stamp,
                  {{"event", Stamp::kEventTime}, {"now", Stamp::kNow}});
  tool.add_expression_options();
}

class SinkTool final : public cli::Tool {
 public:
  SinkTool()
      : Tool({.name = "ep-sink",
              .summary = "end a pipeline: write the events alone",
              .usage = "[INPUT]",
              .example =
                  "ep-source orders.jsonl --time ts | ep-filter 'amount > 400' | ep-sink -o large.jsonl"}) {
    add({"-o,--output", "FILE", "write here (default: stdout)"}, file_.path);
    add({"--append", "", "add to that file instead of emptying it"}, file_.append);
    add_choice({"--format", "FORMAT", "how events are written (default: jsonl)"}, format_,
               {{"jsonl", Format::kJsonLines}, {"csv", Format::kCsv}, {"table", Format::kTable}});
    add_callback({"--columns", "NAME,...", "for csv and table: write just these properties"}, Uses::kOnce,
                 [this](const auto& values) { columns_ = formats::parse_columns(values[0]); });
    add({"--time-as", "NAME", "add the event time as this property"}, sink_.time_as);
    add(cli::not_shaping({"--exit-status", "", "exit 4 if there was no event"}), exit_status_);
    add_kafka_options(*this, topic_);
  }

 private:
  run::Job build() override {
    auto pass = std::make_unique<PassThrough>();
    for (const std::string& name : columns_) {
      // The stream has `_ep` with one more underscore.
      if (name != sink_.time_as && !is_reserved_name(name)) pass->expect_property(name);
    }
    return {.op = std::move(pass),
            .destination = std::make_unique<run::Sink>(settings(), make_target(), sink_),
            .status_on_success = [this] { return exit_status_ && !had_event_ ? run::kExitNoEvents : 0; }};
  }

  std::unique_ptr<run::Target> make_target() {
    if (topic_.given()) {
      if (file_.path != "-" || file_.append || format_ != Format::kJsonLines || !columns_.empty()) {
        throw UsageError{"-o, --append, --format and --columns are for files, not for Kafka"};
      }
      return kafka::make_producer(topic_, language(), warnings_of(*this));
    }
    const bool is_stdout = io::names_stdout(file_.path);
    if (file_.append && is_stdout) throw UsageError{"--append needs -o FILE"};
    if (!is_stdout) settings().own_outputs.push_back(file_.path);
    settings().appends = file_.append;
    file_.layout = formats::make_layout(format_, columns_, file_);
    return std::make_unique<run::FileTarget>(std::move(file_));
  }
  using Format = formats::OutputFormat;

  run::FileTarget::Options file_;
  Format format_ = Format::kJsonLines;
  std::vector<std::string> columns_;
  bool had_event_ = false;
  run::Sink::Options sink_{.had_event = &had_event_};
  bool exit_status_ = false;
  kafka::ProducerOptions topic_;
};

}  // namespace

std::unique_ptr<cli::Tool> sink_tool() { return std::make_unique<SinkTool>(); }

}  // namespace ep::operators
