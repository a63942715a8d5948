#include "clock_option.hpp"
#include "host/cli/tool.hpp"
#include "operators/batch/batch.hpp"

int main(int argc, char** argv) {
  ep::cli::Tool tool{{.name = "ep-batch",
                      .summary = "gather events into arrays",
                      .usage = "--count N [INPUT]",
                      .example = "ep-batch --count 100 --timeout 5s < orders.jsonl"}};
  ep::operators::Batch::Options options;
  tool.add_number({.name = "--count",
                   .value = "N",
                   .help = "write a batch when it has this many events",
                   .required = true},
                  options.count, 1);
  tool.add({"--timeout", "DUR", "write a batch when its first event has waited this long"}, options.timeout);
  tool.add({"--as", "NAME", "the name of the array (default: events)"}, options.as);
  ep::add_clock_option(tool, options.clock);
  return tool.run(argc, argv, [&] {
    options.max_record = tool.settings().max_record;
    return std::make_unique<ep::operators::Batch>(options);
  });
}
