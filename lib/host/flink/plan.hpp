// A pipeline as it runs on Flink. A source, or a tool with state, heads a task. The tools without state that
// follow it run in the same process, and so does the first half of the next tool with state, which finds each
// event's key.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "host/pipeline/registry.hpp"

namespace ep::flink {

// One input of a node.
struct Edge {
  std::size_t node = 0;
  std::size_t input = 0;
};

struct Node {
  enum class Role {
    kSource,
    kKeyed,
    kReceipt,  // It has the words of a live topic sink, and reports that sink's watermark.
    kUnkeyed,  // It has state, but not that of a keyed operator.
    kStateless,
    kTopicSink,
    kFileSink,
    kDirectory,  // No tool: the part files of an option such as --late.
    kCaller,     // The ep-run that follows the job. It gets the messages, and runs any other kind of sink.
  };

  Role role = Role::kStateless;
  std::vector<std::string> words;  // The tool's name, and its arguments.
  bool is_single = false;          // The task that it heads cannot be split.
  std::uint64_t files_digest = 0;  // Of the files that give a keyed tool's state its meaning.
  std::uint64_t config_digest = 0;
  std::string group;  // Where a kReceipt reports.
  // For a keyed tool that holds events: the only members that they need, unless it is all of them.
  std::optional<std::vector<std::string>> members;
  std::vector<Edge> ports;
  std::optional<Edge> late;
  std::optional<Edge> errors;
  std::optional<Edge> receipt;

  bool heads_task() const { return role <= Role::kUnkeyed; }
};

struct Plan {
  std::vector<Node> nodes;  // A tool comes after those that it reads.
  std::optional<std::size_t> caller;
  bool is_live = false;
  std::vector<std::string> topics;  // Those that the sources read.
  std::string folder;               // Where relative paths start.
  run::Settings shared;             // Each tool's settings start as a copy.

  std::string save() const;
  // Throws Failure for the plan of another version.
  static Plan restore(std::string_view bytes);
};

// How the cluster, which has another working directory, names a folder.
std::string url_of(const std::string& folder);

using pipeline::Registry;

struct BuiltTool {
  std::unique_ptr<cli::Tool> tool;
  run::Job job;

  // Makes the tool that `name` names, or leaves it null.
  BuiltTool(Registry registry, const std::string& name, const run::Settings& shared)
      : tool(pipeline::make_tool(registry, name, shared)) {}
  // `words` starts with that name. Throws UsageError.
  void prepare(const std::vector<std::string>& words);

  run::Settings& settings() const { return tool->settings(); }
  // The first value of each use of an option, or an empty one for a flag.
  std::vector<std::string> values_of(std::string_view option) const;
  bool has(std::string_view option) const { return !values_of(option).empty(); }
  // The --config is apart, since it also has options that may change at a savepoint.
  std::uint64_t digest_option_files() const;
  std::uint64_t digest_config() const;
};

}  // namespace ep::flink
