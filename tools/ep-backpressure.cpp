#include "core/base/list.hpp"
#include "host/cli/tool.hpp"
#include "operators/backpressure/backpressure.hpp"

namespace {

std::vector<ep::Duration> parse_steps(std::string_view list) {
  std::vector<ep::Duration> steps;
  for (const std::string_view step : ep::split_list(list)) {
    steps.push_back(ep::parse_duration(step));
    if (steps.back() <= ep::Duration::zero()) throw ep::UsageError{"a step must be longer than 0"};
  }
  return steps;
}

}  // namespace

int main(int argc, char** argv) {
  ep::cli::Tool tool{{.name = "ep-backpressure",
                      .summary = "shed load rather than stall the source",
                      .usage = "--timeout DUR [INPUT]",
                      .example = "ep-source --brokers kafka:9092 --topic clicks | ep-backpressure --timeout "
                                 "100ms --overflow shed.ep | slow-reader"}};
  const std::string default_steps = "50ms,100ms,250ms,500ms,1s,5s,10s";
  ep::run::Backpressure::Options options{.steps = parse_steps(default_steps)};
  tool.add({.name = "--timeout",
            .value = "DUR",
            .help = "how long to wait for an output that has no room",
            .required = true},
           options.timeout);
  tool.add_callback(
      {"--steps", "DUR,...", "how long it then rests, time after time (default: " + default_steps + ")"},
      ep::cli::Tool::Uses::kOnce, [&](const auto& values) { options.steps = parse_steps(values[0]); });
  tool.add({"--overflow", "FILE", "write the events that no output takes here"}, options.overflow);
  tool.add({"-o,--output", "FILE", "an output; several take turns (default: stdout)"}, options.outputs);
  return tool.run(argc, argv, [&] {
    if (options.outputs.empty()) options.outputs = {"-"};
    auto destination = std::make_unique<ep::run::Backpressure>(tool.settings(), options);
    std::vector<std::string>& files = tool.settings().own_outputs;
    if (!destination->is_stdout()) files = options.outputs;
    if (options.overflow) files.push_back(*options.overflow);
    tool.set_destination(std::move(destination));
    return std::make_unique<ep::PassThrough>();
  });
}
