// The tools of a pipeline in one process, each on a thread of its own.
#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>

#include "connect/io/file.hpp"
#include "host/pipeline/registry.hpp"
#include "host/pipeline/syntax.hpp"
#include "host/run/channel.hpp"
#include "host/run/pruning.hpp"
#include "host/run/state_budget.hpp"

namespace ep::pipeline {

class Graph {
 public:
  // Builds and checks every tool, but reads no input and touches no output. Each tool's settings start as a
  // copy of `shared`. Throws Diagnostic or UsageError.
  Graph(const Pipeline& pipeline, Registry registry, run::Settings shared);

  // A line for each tool, on how it would run.
  std::string explain() const;

  // Returns the gravest of the tools' exit statuses.
  int run();

 private:
  struct Node {
    std::unique_ptr<cli::Tool> tool;
    run::Job job;
    std::size_t depth = 0;         // How many substitutions it is inside.
    io::StandardStreams streams;   // It owns both descriptors.
    std::vector<int> substituted;  // Its ends of the pipes that its arguments name.
    std::optional<std::vector<std::string>> members_passed_on;  // By a source that prunes its events.
    int status = 0;
  };

  void add(const Pipeline& pipeline, io::StandardStreams ends, std::size_t depth);
  void build(Node& node, const Command& command);
  // Returns the path of the node's end of the pipe.
  std::string substitute(Node& node, const Substitution& substitution);
  void connect(std::span<Node* const> chain);
  static std::optional<run::Pruning> prune(Node& source, std::span<Node* const> later);
  void refuse_overlap() const;
  static void run_node(Node& node);
  static void close_node(const Node& node, io::StandardStreams streams);

  Registry registry_;
  run::Settings shared_;
  run::StateBudget state_budget_;
  std::deque<run::Channel> channels_;
  std::deque<Node> nodes_;
};

}  // namespace ep::pipeline
