// The options of ep-sink.
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "connect/actions/command.hpp"
#include "connect/actions/webhook.hpp"
#include "connect/kafka/producer.hpp"
#include "connect/kafka/relay.hpp"
#include "connect/sink/columns.hpp"
#include "connect/sink/file_target.hpp"
#include "connect/sink/layouts.hpp"
#include "core/base/text.hpp"
#include "core/stream/reserved.hpp"
#include "host/run/sink.hpp"
#include "operators/common/tools.hpp"
#include "operators/source/kafka_options.hpp"

namespace ep::operators {
namespace {

using namespace std::chrono_literals;

// Passes events on. The run loop warns of a property in its projection that no event has.
class ColumnCheck final : public Operator {
 public:
  // A projection has no indexes, so it gets the array. `w[1]` may as well be the name of a column.
  void expect(std::string_view column) {
    const std::string_view name = column.substr(0, column.find('['));
    const std::string_view rest = column.substr(name.size());
    const bool has_index = starts_like(rest, "[9") && !rest.starts_with("[0");
    if (!has_index || !rest.ends_with(']')) projection_.add(sink::path_of_column(has_index ? name : column));
  }

  const json::Projection& projection() const override { return projection_; }
  void on_event(const Event& event, ProcessingTime /*now*/, Output& out) override { out.event(event); }

 private:
  json::Projection projection_;
};

class SinkTool final : public cli::Tool, public kafka::Relayed {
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
               {{"jsonl", Format::kJsonLines},
                {"csv", Format::kCsv},
                {"table", Format::kTable},
                {"chart", Format::kChart},
                {"html", Format::kHtml}});
    add_callback({"--columns", "NAME,...", "show just these properties; for a chart, the value comes last"},
                 Uses::kOnce, [this](const auto& values) { columns_ = sink::parse_columns(values[0]); });
    add({"--time-as", "NAME", "add the event time as this property"}, sink_.time_as);
    add(cli::ignored_by_checkpoints({"--exit-status", "", "exit 4 if there was no event"}), exit_status_);
    add_kafka_options();
    add_action_options();
  }

 private:
  using Format = sink::OutputFormat;

  void add_kafka_options() {
    add_kafka_client_options(*this, topic_.client);
    add({"--topic", "TOPIC", "write to this Kafka topic"}, topic_.topic);
    add({"--key", "EXPR", "the message key (default: the one it was read with)"}, topic_.key);
    add(cli::ignored_by_checkpoints(
            {"--header", "HEADER", "add a header: NAME=EXPR for Kafka, 'Name: value' for --url"}),
        headers_);
    add_choice({"--timestamp", "WHICH", "the message timestamp (default: event)"}, topic_.stamp,
               {{"event", kafka::Stamp::kEventTime}, {"now", kafka::Stamp::kNow}});
    add_choice(
        cli::ignored_by_checkpoints(
            {"--delivery", "PROMISE", "with checkpoints, use transactions or not (default: exactly-once)"}),
        topic_.delivery,
        {{"exactly-once", kafka::Delivery::kExactlyOnce}, {"at-least-once", kafka::Delivery::kAtLeastOnce}});
    add_expression_options();
  }

  // They may hold secrets, and a wrong one must be open to correction, so checkpoints ignore them all.
  void add_action_options() {
    add(cli::ignored_by_checkpoints({"--url", "URL", "POST each event here"}), url_);
    add(cli::ignored_by_checkpoints({"--ca", "FILE", "trust these certificates instead of the system's"}),
        ca_file_);
    add(cli::ignored_by_checkpoints({"--timeout", "DUR", "how long one try may take (default: 10s)"}),
        timeout_);
    add(cli::ignored_by_checkpoints(
            {"--retry-for", "DUR", "how long to try before the run fails (default: 30s)"}),
        retry_for_);
    add(cli::ignored_by_checkpoints(
            {"--exec", "COMMAND", "run this for each event, with the event on stdin"}),
        script_);
  }

  run::Job build() override {
    auto pass = std::make_unique<ColumnCheck>();
    for (const std::string& name : columns_) {
      // The stream has `_ep` with one more underscore.
      if (name != sink_.time_as && !is_reserved_name(name)) pass->expect(name);
    }
    std::unique_ptr<sink::Target> target = make_target();
    return {.op = std::move(pass),
            .destination = std::make_unique<run::Sink>(settings(), std::move(target), sink_),
            .drops_envelopes = !topic_.given(),
            .status_on_success = [this] { return exit_status_ && !had_event_ ? run::kExitNoEvents : 0; }};
  }

  std::unique_ptr<sink::Target> make_target() {
    if (!url_) {
      if (ca_file_ || timeout_ || retry_for_) throw UsageError{"--ca, --timeout and --retry-for need --url"};
      for (const std::string& header : headers_) {
        const auto [name, text] = cli::split_assignment(header);
        topic_.headers.emplace_back(name, text);
      }
    }
    const auto others =
        std::ranges::count(std::array{topic_.given(), url_.has_value(), script_.has_value()}, true);
    if (others > 1) throw UsageError{"give only one of --url, --exec and the options for Kafka"};
    if (others == 0) return make_file_target();
    if (file_.path != "-" || file_.append || format_ != Format::kJsonLines || !columns_.empty()) {
      throw UsageError{"-o, --append, --format and --columns are for files, not for Kafka, --url or --exec"};
    }
    if (url_) return make_webhook();
    topic_.time_as = sink_.time_as;
    topic_.relay = relay;
    if (!script_) return kafka::make_producer(topic_, language(), warnings_of(*this));
    if (script_->empty()) throw UsageError{"--exec: the command is empty"};
    sink_.identity = " --exec";
    return std::make_unique<actions::Command>(*script_, warnings_of(*this));
  }

  std::unique_ptr<sink::Target> make_file_target() {
    if (relay) return std::make_unique<kafka::LineRelay>(relay);
    const bool is_stdout = io::names_stdout(file_.path);
    if (file_.append && is_stdout) throw UsageError{"--append needs -o FILE"};
    if (!is_stdout) settings().own_outputs.push_back(file_.path);
    settings().appends = file_.append;
    if (!is_stdout) warn_of_misleading_name();
    file_.layout = sink::make_layout(format_, columns_, file_, warnings_of(*this));
    return std::make_unique<sink::FileTarget>(std::move(file_));
  }

  // A file's name does not choose its format, because scripts and checkpoints rely on the default.
  void warn_of_misleading_name() {
    using Suffix = std::pair<std::string_view, std::string_view>;
    constexpr std::array<Suffix, 5> kCompressors{
        {{".gz", "gzip"}, {".zst", "zstd"}, {".xz", "xz"}, {".bz2", "bzip2"}, {".lz4", "lz4"}}};
    constexpr std::array<Suffix, 3> kFormats{{{".csv", "csv"}, {".html", "html"}, {".htm", "html"}}};
    std::string name = to_lower(file_.path);
    for (const auto& [suffix, program] : kCompressors) {
      if (!name.ends_with(suffix)) continue;
      run::say(settings(),
               fmt::format("{} is written without compression; for that, leave out -o and pipe into {}",
                           printable(file_.path), program));
      name.resize(name.size() - suffix.size());
    }
    if (std::ranges::any_of(uses(), [](const cli::Use& use) { return use.option->name == "--format"; }))
      return;
    for (const auto& [suffix, format] : kFormats) {
      if (!name.ends_with(suffix)) continue;
      run::say(
          settings(),
          fmt::format("{} is written as JSON Lines; give --format {}, or --format jsonl if that is meant",
                      printable(file_.path), format));
    }
  }

  std::unique_ptr<sink::Target> make_webhook() {
    http::Options options{
        .url = http::expand_url("--url", *url_), .ca_file = ca_file_, .timeout = timeout_.value_or(10s)};
    if (options.timeout <= 0s) throw UsageError{"--timeout must be more than 0"};
    if (ca_file_) settings().option_files.push_back(*ca_file_);
    for (const std::string& header : headers_)
      options.headers.push_back(http::parse_header("--header", header));
    sink_.identity = " --url";
    return std::make_unique<actions::Webhook>(options, retry_for_.value_or(30s), warnings_of(*this));
  }

  sink::FileTarget::Options file_;
  Format format_ = Format::kJsonLines;
  std::vector<std::string> columns_;
  bool had_event_ = false;
  run::Sink::Options sink_{.had_event = &had_event_};
  bool exit_status_ = false;
  kafka::ProducerOptions topic_;
  std::vector<std::string> headers_;
  std::optional<std::string> url_;
  std::optional<std::string> ca_file_;
  std::optional<Duration> timeout_;
  std::optional<Duration> retry_for_;
  std::optional<std::string> script_;
};

}  // namespace

std::unique_ptr<cli::Tool> sink_tool() { return std::make_unique<SinkTool>(); }

}  // namespace ep::operators
