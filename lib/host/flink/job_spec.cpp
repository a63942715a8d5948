#include "host/flink/job_spec.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <filesystem>

#include "core/base/base64.hpp"
#include "core/base/hash.hpp"
#include "core/json/text.hpp"
#include "core/stream/wire.hpp"
#include "host/flink/producer_settings.hpp"

namespace ep::flink {
namespace {

template <typename List>
std::string json_list(const List& items) {
  return fmt::format("[{}]", fmt::join(items, ","));
}

std::string digest(std::string_view text) { return json::quote(fmt::format("{:016x}", hash_bytes(text))); }

std::string location(const std::optional<std::string>& path) {
  return path ? json::quote(url_of(*path)) : "null";
}

std::string task_spec(const Planner& planner, std::size_t head) {
  const std::vector<Node>& nodes = planner.plan().nodes;
  const Planner::Task task = planner.task_of(head);
  std::vector<std::string_view> names;
  names.reserve(task.tools.size());
  for (const std::size_t tool : task.tools) names.emplace_back(nodes[tool].words.front());
  return fmt::format(R"({{"node":{},"name":"{}","source":{},"single":{},"outlets":{}}})", head,
                     fmt::join(names, " | "), nodes[head].role == Node::Role::kSource, nodes[head].is_single,
                     json_list(task.outlets));
}

std::string topic_spec(const BuiltTool& sink, std::size_t node) {
  std::vector<std::string> names;
  std::string brokers;
  for (const auto& [name, value] : producer_settings(sink)) {
    if (name == "bootstrap.servers") brokers = value;
    names.push_back(json::quote(name));
  }
  return fmt::format(R"({{"node":{},"name":{},"brokers":{},"settings":{}}})", node,
                     json::quote(sink.values_of("--topic").front()), json::quote(brokers), json_list(names));
}

// A second run adds to the rejected records, but must not mix its results with those of the first.
std::string directory_spec(Planner& planner, std::size_t index) {
  const std::vector<Node>& nodes = planner.plan().nodes;
  const BuiltTool* const sink = planner.tool_of(index);
  const bool has_errors =
      std::ranges::any_of(nodes, [&](const Node& node) { return node.errors && node.errors->node == index; });
  // Each part of a side output is a whole stream, so that ep-source reads it back with its times.
  const auto line = [&](const Control& control) {
    Buffer text;
    if (sink == nullptr && !has_errors) RecordWriter{}.append(text, control);
    return json::quote(text.view());
  };
  return fmt::format(
      R"({{"node":{},"path":{},"appends":{},"firstLine":{},"lastLine":{}}})", index,
      location(sink != nullptr ? sink->settings().own_outputs.front() : nodes[index].words.front()),
      sink != nullptr ? sink->settings().appends : has_errors, line({.kind = Control::Kind::kStart}),
      line({.kind = Control::Kind::kEnd, .ending = Ending::kComplete}));
}

}  // namespace

std::string job_spec(Planner& planner, const Options& options) {
  const Plan& plan = planner.plan();
  std::vector<std::string> tasks;
  std::vector<std::string> topics;
  std::vector<std::string> directories;
  std::vector<std::string_view> names;
  std::string stateful;  // What a savepoint must have been taken with.
  std::string whole = location(plan.shared.checkpoint_directory);
  std::optional<Duration> interval;
  for (std::size_t index = 0; index < plan.nodes.size(); ++index) {
    const Node& node = plan.nodes[index];
    if (node.role == Node::Role::kDirectory || node.role == Node::Role::kFileSink)
      directories.push_back(directory_spec(planner, index));
    if (node.role == Node::Role::kReceipt) tasks.push_back(task_spec(planner, index));
    const BuiltTool* const tool = planner.tool_of(index);
    if (tool == nullptr) continue;
    names.emplace_back(node.words.front());
    whole += tool->settings().command + '\n';
    if (node.role == Node::Role::kTopicSink) topics.push_back(topic_spec(*tool, index));
    if (!node.heads_task()) continue;
    tasks.push_back(task_spec(planner, index));
    stateful += fmt::format("{} {}\n", tool->settings().command, node.files_digest);
    if (node.members) stateful += fmt::format("{}\n", *node.members);
    for (const std::string& text : tool->values_of("--checkpoint-every"))
      interval = std::min(interval.value_or(parse_duration(text)), parse_duration(text));
  }

  Buffer saved_plan;
  base64::encode(saved_plan, plan.save());
  Stats spec;
  spec.add_raw("cluster", json::quote(options.cluster.value_or("")));
  spec.add_raw("name", json::quote(fmt::format("{}", fmt::join(names, " | "))));
  spec.add_raw("plan", json::quote(saved_plan.view()));
  spec.add_raw("program", json::quote(std::filesystem::read_symlink("/proc/self/exe").string()));
  spec.add("parallelism", options.parallelism);
  spec.add("shards", options.shards);
  spec.add_raw("live", plan.is_live ? "true" : "false");
  spec.add_raw("checkpoints", location(plan.shared.checkpoint_directory));
  spec.add("checkpointMillis", static_cast<std::uint64_t>(interval.value_or(std::chrono::seconds{5}) /
                                                          std::chrono::milliseconds{1}));
  spec.add_raw("savepoint", location(options.savepoint));
  spec.add_raw("stateDigest", digest(stateful));
  spec.add_raw("jobDigest", digest(whole));
  spec.add_raw("caller", plan.caller ? std::to_string(*plan.caller) : "null");
  spec.add_raw("printsResults", plan.caller && planner.tool_of(*plan.caller) != nullptr ? "true" : "false");
  spec.add_raw("tasks", json_list(tasks));
  spec.add_raw("topics", json_list(topics));
  spec.add_raw("directories", json_list(directories));
  return spec.json() + '\n';
}

}  // namespace ep::flink
