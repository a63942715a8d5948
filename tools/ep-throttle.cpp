#include "clock_option.hpp"
#include "host/cli/tool.hpp"
#include "operators/throttle/throttle.hpp"

int main(int argc, char** argv) {
  ep::cli::Tool tool{
      {.name = "ep-throttle",
       .summary = "let so many events through in any window of time",
       .usage = "--rate EXPR [INPUT]",
       .example =
           "ep-source alerts.jsonl --time ts | ep-throttle --rate 5 --per 1m --dimensions host | ep-sink"}};
  ep::operators::Throttle::Options options;
  tool.add({.name = "--rate", .value = "EXPR", .help = "how many events pass in a window", .required = true},
           options.rate);
  tool.add({"--per", "DUR", "the length of the window (default: 1s)"}, options.per);
  tool.add({"--class", "EXPR", "the event's class; each is limited and counted apart"}, options.class_name);
  tool.add({"--dimensions", "EXPR", "within a class, each value of this has its own window"},
           options.dimensions);
  tool.add({"--cardinality", "EXPR", "how many dimensions a class remembers (default: 1000)"},
           options.cardinality);
  tool.add_side_output({"--overflow", "FILE", "write the events over the rate here"}, options.overflow);
  ep::add_clock_option(tool, options.clock);
  tool.add_max_state(options.max_state);
  tool.add_expression_options();
  return tool.run(argc, argv,
                  [&] { return std::make_unique<ep::operators::Throttle>(options, tool.language()); });
}
