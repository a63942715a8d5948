// The options of ep-transform.
#include "operators/common/tools.hpp"
#include "operators/transform/transform.hpp"

namespace ep::operators {
namespace {

// The last argument may be an INPUT, even one such as logs/day=1/part.jsonl.
bool is_input(std::string_view argument) {
  const std::size_t mark = argument.find_first_of("=/`");
  return mark == std::string_view::npos || argument[mark] == '/';
}

class TransformTool final : public cli::Tool {
 public:
  TransformTool()
      : Tool({.name = "ep-transform",
              .summary = "compute, choose and rename properties",
              .usage = "[NAME=EXPR]... [INPUT]",
              .example = "ep-transform total='amount * quantity' --drop customer.email < orders.jsonl"}) {
    add({"--only", "", "keep just what was assigned"}, options_.only);
    add({"--keep", "PATH", "keep this property, and drop what no --keep names"}, options_.keep);
    add({"--drop", "PATH", "drop this property"}, options_.drop);
    add({"--rename", "PATH=NAME", "give this property another name"}, renames_);
    add({"--root", "EXPR", "replace the event with this object"}, options_.root);
    add_expression_options();
  }

 private:
  run::Job build() override {
    while (arguments().size() > 1 || (arguments().size() == 1 && !is_input(arguments().front()))) {
      const auto [path, expression] = cli::split_assignment(take_argument("NAME=EXPR"));
      options_.assignments.emplace_back(path, expression);
    }
    for (const auto& [path, name] : renames_) options_.rename.emplace_back(path, name);
    return {.op = std::make_unique<Transform>(options_, language())};
  }

  Transform::Options options_;
  std::vector<cli::Assignment> renames_;
};

}  // namespace

std::unique_ptr<cli::Tool> transform_tool() { return std::make_unique<TransformTool>(); }

}  // namespace ep::operators
