// The options of ep-source.
#include "connect/io/resources.hpp"
#include "connect/source/events/describe.hpp"
#include "core/base/error.hpp"
#include "host/recovery/command.hpp"
#include "host/source/engine.hpp"
#include "host/source/parts.hpp"
#include "operators/common/tools.hpp"
#include "operators/source/file_options.hpp"
#include "operators/source/kafka_options.hpp"
#include "operators/source/topic_options.hpp"

namespace ep::operators {
namespace {

class SourceTool final : public cli::Tool, public source::PartsProvider {
 public:
  SourceTool()
      : Tool({.name = "ep-source",
              .summary = "start a stream from files, topic dumps or Kafka",
              .usage = "[FILE... | --brokers LIST --topic TOPIC]",
              .example = "ep-source orders.jsonl.gz --time created | ep-filter 'amount > 100' | ep-sink"}) {
    source::add_input_options(*this, input_);
    source::add_file_options(*this, files_);
    source::add_kafka_options(*this, topic_);
    source::add_event_options(*this, input_);
    source::add_timing_options(*this, options_.timing);
  }

  source::Parts parts() override { return {*feed_, maker_.value(), options_}; }

 private:
  run::Job build() override {
    if (input_.describe && topic_.given() && !topic_.topic) {
      return {.report = [this] { return kafka::describe_topics(topic_.client, warnings_of(*this)); }};
    }
    source::complete_event_options(*this, input_, topic_.given());
    options_.events = input_.events;
    maker_.emplace(options_.events);
    if (topic_.given() && (!arguments().empty() || files_.follow)) {
      throw UsageError{"files and --follow do not go with the options for Kafka, such as --topic and --to"};
    }
    files_.from = topic_.from;
    feed_ = topic_.given() ? source::kafka_feed(*this, topic_, input_, options_, *maker_)
                           : source::file_feed(*this, files_, input_, options_, *maker_);
    if (topic_.group && !settings().checkpoint_directory) leave_range_out_of_identity();
    if (!input_.describe) {
      const auto write_stream = [this](std::unique_ptr<run::Destination> destination) {
        // The other tools of a pipeline have nothing to do until the prescan is over.
        options_.prescan_threads = settings().file_threads.value_or(io::usable_cores());
        return source::write_stream(*feed_, *maker_, options_, settings(), std::move(destination));
      };
      return {.source = write_stream,
              .scan_also = [this](const json::Projection& later) { return maker_->scan_also(later); },
              .omit_envelopes = [this] { feed_->omit_envelopes(); }};
    }

    source::InputCommand command{
        .arguments = arguments(), .format = input_.format, .is_endless = topic_.given() && !topic_.to};
    source::append_topic_arguments(command.arguments, topic_);
    source::append_input_arguments(command.arguments, input_);
    return {.report = [this, command] { return source::describe(*feed_, *maker_, command); }};
  }

  // The runs of one group go on from each other, wherever each is told to start and end.
  void leave_range_out_of_identity() {
    std::string& command = settings().command;
    for (const auto& [name, value] : {std::pair{"--from", topic_.from}, std::pair{"--to", topic_.to}}) {
      const std::string words =
          recovery::join_command("", {}, std::vector<recovery::OptionUse>{{name, {value.value_or("")}}});
      if (const std::size_t at = command.find(words); at != std::string::npos)
        command.erase(at, words.size());
    }
  }

  source::InputFlags input_;
  source::FileFlags files_;
  kafka::ConsumerOptions topic_;
  source::Options options_;
  std::optional<source::EventMaker> maker_;
  std::unique_ptr<source::Feed> feed_;
};

}  // namespace

std::unique_ptr<cli::Tool> source_tool() { return std::make_unique<SourceTool>(); }

}  // namespace ep::operators
