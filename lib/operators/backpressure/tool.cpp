// The options of ep-backpressure.
#include "core/base/list.hpp"
#include "operators/backpressure/backpressure.hpp"
#include "operators/common/tools.hpp"

namespace ep::operators {
namespace {

constexpr const char* kDefaultSteps = "50ms,100ms,250ms,500ms,1s,5s,10s";

std::vector<Duration> parse_steps(std::string_view list) {
  std::vector<Duration> steps;
  for (const std::string_view step : split_list(list)) {
    steps.push_back(parse_duration(step));
    if (steps.back() <= Duration::zero()) throw UsageError{"a step must be longer than 0"};
  }
  return steps;
}

class BackpressureTool final : public cli::Tool {
 public:
  BackpressureTool()
      : Tool({.name = "ep-backpressure",
              .summary = "shed load rather than stall the source",
              .usage = "--timeout DUR [INPUT]",
              .example = "ep-source --brokers kafka:9092 --topic clicks | ep-backpressure --timeout "
                         "100ms --overflow shed.ep | slow-reader"}) {
    add({.name = "--timeout",
         .value = "DUR",
         .help = "how long to wait for an output that has no room",
         .required = true},
        options_.timeout);
    add_callback({"--steps", "DUR,...",
                  "how long it then rests, time after time (default: " + std::string{kDefaultSteps} + ")"},
                 Uses::kOnce, [this](const auto& values) { options_.steps = parse_steps(values[0]); });
    add({"--overflow", "FILE", "write the events that no output takes here"}, options_.overflow);
    add({"-o,--output", "FILE", "an output; several take turns (default: stdout)"}, options_.outputs);
  }

 private:
  run::Job build() override {
    if (options_.outputs.empty()) options_.outputs = {"-"};
    auto destination = std::make_unique<run::Backpressure>(settings(), options_);
    std::vector<std::string>& files = settings().own_outputs;
    if (!destination->is_stdout()) files = options_.outputs;
    if (options_.overflow) files.push_back(*options_.overflow);
    return {.op = std::make_unique<PassThrough>(), .destination = std::move(destination)};
  }

  run::Backpressure::Options options_{.steps = parse_steps(kDefaultSteps)};
};

}  // namespace

std::unique_ptr<cli::Tool> backpressure_tool() { return std::make_unique<BackpressureTool>(); }

}  // namespace ep::operators
