#include "host/cli/tool.hpp"
#include "operators/transform/transform.hpp"

namespace {

// The last argument may be an INPUT, even one such as logs/day=1/part.jsonl.
bool is_input(std::string_view argument) {
  const std::size_t mark = argument.find_first_of("=/`");
  return mark == std::string_view::npos || argument[mark] == '/';
}

}  // namespace

int main(int argc, char** argv) {
  ep::cli::Tool tool{
      {.name = "ep-transform",
       .summary = "compute, choose and rename properties",
       .usage = "[NAME=EXPR]... [INPUT]",
       .example = "ep-transform total='amount * quantity' --drop customer.email < orders.jsonl"}};
  ep::operators::Transform::Options options;
  std::vector<ep::cli::Assignment> renames;
  tool.add({"--only", "", "keep just what was assigned"}, options.only);
  tool.add({"--keep", "PATH", "keep this property, and drop what no --keep names"}, options.keep);
  tool.add({"--drop", "PATH", "drop this property"}, options.drop);
  tool.add({"--rename", "PATH=NAME", "give this property another name"}, renames);
  tool.add({"--root", "EXPR", "replace the event with this object"}, options.root);
  tool.add_expression_options();
  return tool.run(argc, argv, [&] {
    const std::vector<std::string>& arguments = tool.arguments();
    while (arguments.size() > 1 || (arguments.size() == 1 && !is_input(arguments.front()))) {
      const auto [path, expression] = ep::cli::split_assignment(tool.take_argument("NAME=EXPR"));
      options.assignments.emplace_back(path, expression);
    }
    for (const auto& [path, name] : renames) options.rename.emplace_back(path, name);
    return std::make_unique<ep::operators::Transform>(options, tool.language());
  });
}
