// The options of ep-throttle.
#include "core/engine/keyed_runner.hpp"
#include "host/migration/operators.hpp"
#include "operators/common/clock_option.hpp"
#include "operators/common/tools.hpp"
#include "operators/throttle/throttle.hpp"

namespace ep::operators {
namespace {

class ThrottleTool final : public cli::Tool {
 public:
  ThrottleTool()
      : Tool({.name = "ep-throttle",
              .summary = "let so many events through in any window of time",
              .usage = "--rate EXPR [INPUT]",
              .example = "ep-source alerts.jsonl --time ts | ep-throttle --rate 5 --per 1m --dimensions host "
                         "| ep-sink"}) {
    add({.name = "--rate", .value = "EXPR", .help = "how many events pass in a window", .required = true},
        options_.rate);
    add({"--per", "DUR", "the length of the window (default: 1s)"}, options_.per);
    add({"--class", "EXPR", "the event's class; each is limited and counted apart"}, options_.class_name);
    add({"--dimensions", "EXPR", "within a class, each value of this has its own window"},
        options_.dimensions);
    add({"--cardinality", "EXPR",
         "how many dimensions a class remembers (default: all whose window is not empty)"},
        options_.cardinality);
    add_side_output({"--overflow", "FILE", "write the events over the rate here"}, options_.overflow);
    add_clock_option(*this, options_.clock);
    add_max_state(max_state_);
    add_expression_options();
  }

 private:
  run::Job build() override {
    return {.op = make_keyed<Throttle>(max_state_, options_, language()),
            .migrate = migration::throttle(options_.class_name.has_value(), options_.cardinality.has_value(),
                                           options_.per)};
  }

  Throttle::Options options_;
  std::uint64_t max_state_ = 0;
};

}  // namespace

std::unique_ptr<cli::Tool> throttle_tool() { return std::make_unique<ThrottleTool>(); }

}  // namespace ep::operators
