#include "host/cli/tool.hpp"
#include "mode_option.hpp"
#include "operators/merge/merge.hpp"

int main(int argc, char** argv) {
  ep::cli::Tool tool{
      {.name = "ep-merge",
       .summary = "join several streams into one",
       .usage = "[NAME=]INPUT...",
       .example = "ep-merge --sort orders=<(ep-source orders.jsonl) refunds=<(ep-source refunds.jsonl)"}};
  ep::operators::Merge::Options options;
  tool.add({"--sort", "", "write the events in order of event time"}, options.sort);
  ep::add_mode_option(tool, options.mode);
  tool.add_late_output();
  tool.add_max_state(options.max_state);

  return tool.run(argc, argv, [&] {
    for (const ep::run::InputSpec& input : tool.take_named_inputs()) options.names.push_back(input.name);
    options.diverts_late = tool.settings().late_path.has_value();
    return std::make_unique<ep::operators::Merge>(options);
  });
}
