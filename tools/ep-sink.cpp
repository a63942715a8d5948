#include "cli/tool.hpp"
#include "formats/layouts.hpp"
#include "run/file_target.hpp"

int main(int argc, char** argv) {
  ep::cli::Tool tool{
      {.name = "ep-sink",
       .summary = "end a pipeline: write the events alone",
       .usage = "[INPUT]",
       .example = "ep-source orders.jsonl --time ts | ep-filter 'amount > 400' | ep-sink -o large.jsonl"}};
  ep::run::FileTarget::Options file;
  using Format = ep::formats::OutputFormat;
  Format format = Format::kJsonLines;
  std::optional<std::string> columns;
  bool had_event = false;
  ep::run::Sink::Options sink{.had_event = &had_event};
  bool exit_status = false;
  tool.add({"-o,--output", "FILE", "write here (default: stdout)"}, file.path);
  tool.add({"--append", "", "add to that file instead of emptying it"}, file.append);
  tool.add_choice({"--format", "FORMAT", "how events are written (default: jsonl)"}, format,
                  {{"jsonl", Format::kJsonLines}, {"csv", Format::kCsv}, {"table", Format::kTable}});
  tool.add({"--columns", "NAME,...", "for csv and table: write just these properties"}, columns);
  tool.add({"--time-as", "NAME", "add the event time as this property"}, sink.time_as);
  tool.add({"--exit-status", "", "exit 4 if there was no event", false, false}, exit_status);

  const int status = tool.run(argc, argv, [&] {
    if (file.append && file.path == "-") throw ep::UsageError{"--append needs -o FILE"};
    if (file.path != "-") tool.settings().own_outputs.push_back(file.path);
    file.layout = ep::formats::make_layout(format, columns, file);
    auto target = std::make_unique<ep::run::FileTarget>(std::move(file));
    tool.set_destination(std::make_unique<ep::run::Sink>(tool.settings(), std::move(target), sink));
    return std::make_unique<ep::PassThrough>();
  });
  return status == 0 && exit_status && !had_event ? ep::run::kExitNoEvents : status;
}
