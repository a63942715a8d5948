#include <unistd.h>

#include "host/cli/tool.hpp"
#include "operators/filter/filter.hpp"

int main(int argc, char** argv) {
  ep::cli::Tool tool{
      {.name = "ep-filter",
       .summary = "keep the events for which a condition is true",
       .usage = "[CONDITION] [INPUT]",
       .example = R"(ep-filter 'region = "EMEA" AND amount > 400' --else rest < orders.jsonl)"}};
  ep::operators::Filter::Options options;
  tool.add_callback(
      {"--route", "CONDITION FILE", "send the events for which this holds to FILE; the first wins"},
      ep::cli::Tool::Uses::kMany, [&](const std::vector<std::string>& values) {
        options.routes.push_back({values[0], tool.open_side_output(values[1])});
      });
  tool.add_side_output({"--else", "FILE", "send the events that are not kept here"}, options.otherwise);
  tool.add_expression_options();

  return tool.run(argc, argv, [&] {
    // With routes the condition is optional, so a lone argument that names a file is the input.
    const std::vector<std::string>& arguments = tool.arguments();
    const bool only_input = arguments.size() == 1 && !options.routes.empty() &&
                            (arguments[0] == "-" || access(arguments[0].c_str(), F_OK) == 0);
    if (!arguments.empty() && !only_input) options.condition = tool.take_argument("CONDITION");
    return std::make_unique<ep::operators::Filter>(options, tool.language());
  });
}
