// Checks that a pipeline can run on Flink, and makes its plan.
#pragma once

#include <map>

#include "host/flink/plan.hpp"
#include "host/pipeline/syntax.hpp"

namespace ep::flink {

class Planner {
 public:
  // Reads no input and touches no output. Throws Diagnostic or UsageError.
  Planner(const pipeline::Pipeline& pipeline, Registry registry, const run::Settings& shared,
          bool is_detached);

  const Plan& plan() const { return plan_; }
  // Null for a node that is no tool.
  BuiltTool* tool_of(std::size_t node) { return tools_.contains(node) ? &tools_.at(node) : nullptr; }
  // The tools that run in a task's process, and the nodes outside it that they write to.
  struct Task {
    std::vector<std::size_t> tools;
    std::vector<std::size_t> outlets;
  };
  Task task_of(std::size_t head) const;

  // A line for each tool, on how it would run.
  std::string explain() const;

 private:
  // One output of a tool: a port, or with kLate its late events.
  struct Producer {
    static constexpr std::size_t kLate = SIZE_MAX;

    std::size_t node = 0;
    std::size_t port = 0;
  };
  // What stands for <(...) and >(...) in the arguments of one tool, by path.
  struct Substitutions {
    std::map<std::string, Producer> inputs;
    std::map<std::string, const pipeline::Pipeline*> outputs;
  };

  std::size_t add(const pipeline::Pipeline& pipeline, std::optional<Producer> input);
  std::size_t add(const pipeline::Command& command, std::optional<Producer> input);
  std::vector<std::string> expand(const pipeline::Command& command, Substitutions& substitutions);
  void choose_role(Node& node, BuiltTool& built);
  void add_receipts();
  void choose_members();
  void connect_inputs(std::size_t node, std::optional<Producer> input, Substitutions& substitutions);
  void connect_side_output(Producer producer, const std::string& path, Substitutions& substitutions);
  void connect(Producer producer, Edge edge);
  Edge directory(const std::string& path);

  Registry registry_;
  Plan plan_;
  std::map<std::size_t, BuiltTool> tools_;
  std::size_t substitutions_ = 0;
};

// Throws UsageError for an option that every tool has, but that means nothing on Flink.
void check_shared_options(const cli::Tool& tool);

}  // namespace ep::flink
