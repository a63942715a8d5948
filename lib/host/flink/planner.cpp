#include "host/flink/planner.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <ranges>

#include "connect/io/clock.hpp"
#include "connect/kafka/selection.hpp"
#include "core/base/hash.hpp"
#include "core/base/text.hpp"
#include "core/engine/keyed_runner.hpp"
#include "core/time/rfc3339.hpp"
#include "host/flink/producer_settings.hpp"
#include "host/pipeline/pruning_plan.hpp"
#include "host/source/parts.hpp"

namespace ep::flink {
namespace {

using Role = Node::Role;
using Names = std::initializer_list<std::string_view>;

bool is_among(std::string_view name, Names names) { return std::ranges::find(names, name) != names.end(); }

bool is_sink(Role role) { return role >= Role::kTopicSink; }

// The arguments are stored with the job, where anyone who can read the cluster's files finds them.
void refuse_secrets(const BuiltTool& built) {
  for (const std::string& setting : built.values_of("-X")) {
    const auto [name, value] = cli::split_assignment(setting);
    if (!is_secret_setting(name) || value.starts_with("${")) continue;
    throw UsageError{fmt::format(
        "-X {} would be stored with the job; set EP_KAFKA_PASSWORD on the TaskManagers, or use -F FILE",
        name)};
  }
}

// Shards start at different moments. If each had its own idea of now, one could skip what follows an event of
// another, and so fire an absence. Returns whether the bound is a time, or absent.
bool fix_time(Node& node, const BuiltTool& built, const std::string& option) {
  if (!built.has(option)) return true;
  const ProcessingTime now = io::now();
  const kafka::Bound bound =
      kafka::parse_bound(option, built.values_of(option).front(), built.tool->language().zone, now);
  EventTime time{std::chrono::milliseconds{bound.millis}};
  if (bound.kind == kafka::Bound::Kind::kEnd && option == "--from") {
    time = EventTime{std::chrono::floor<std::chrono::milliseconds>(now.time_since_epoch())};
  } else if (bound.kind != kafka::Bound::Kind::kTime) {
    return false;
  }
  std::vector<std::string>& words = node.words;
  if (const auto found = std::ranges::find(words, option); found != words.end())
    words.erase(found, found + 2);
  std::erase_if(words, [&](const std::string& word) { return word.starts_with(option + '='); });
  words.insert(words.begin() + 1, {option, calendar::format_rfc3339(time)});
  return true;
}

// The password need only be on the cluster, but the tools that are built here to be checked insist on one.
class PasswordStandIn {
 public:
  PasswordStandIn() { setenv(kName, "on the cluster", 0); }
  PasswordStandIn(const PasswordStandIn&) = delete;
  ~PasswordStandIn() {
    if (!was_set_) unsetenv(kName);
  }

 private:
  static constexpr const char* kName = "EP_KAFKA_PASSWORD";

  bool was_set_ = std::getenv(kName) != nullptr;
};

void check_source(Node& node, const BuiltTool& built, const source::Feed& feed) {
  for (const std::string_view option : {"--follow", "--speed"}) {
    if (built.has(option)) throw UsageError{fmt::format("{} does not run on Flink", option)};
  }
  if (!feed.is_rereadable())
    throw UsageError{"on Flink it reads a topic or files, since stdin or a pipe cannot be read again"};
  if (built.has("--group") && !feed.is_endless())
    throw UsageError{"on Flink, --group does not go with --to, since it would commit past pending results"};
  node.is_single =
      !built.has("--topic") || built.has("--partitions") || built.has("--shard") || built.has("--sort");
  if (!built.has("--topic")) return;
  fix_time(node, built, "--from");
  // The end of a topic moves too, but no time stands for it: messages may be stamped with any.
  if (!fix_time(node, built, "--to")) node.is_single = true;
}

Role role_of_sink(const BuiltTool& built) {
  const bool is_topic = built.has("--topic");
  if (!is_topic && built.settings().own_outputs.empty()) return Role::kCaller;
  for (const cli::Use& use : built.tool->uses()) {
    const std::string name = use.option->spellings().back();
    if (use.option->shared || (name == "--format" && use.values[0] == "jsonl") ||
        is_among(name, {"--output", "--append", "--time-as", "--brokers", "-X", "-F", "--topic", "--key",
                        "--header", "--timestamp", "--zone"})) {
      continue;
    }
    throw UsageError{fmt::format("on Flink, {} does not go with {}", name, is_topic ? "--topic" : "-o")};
  }
  if (is_topic) producer_settings(built);
  return is_topic ? Role::kTopicSink : Role::kFileSink;
}

}  // namespace

void check_shared_options(const cli::Tool& tool) {
  for (const cli::Use& use : tool.uses()) {
    const std::string name = use.option->spellings().back();
    if (use.option->shared &&
        !is_among(name, {"--errors", "--strict", "--stats", "--max-record", "--max-depth", "--checkpoint",
                         "--checkpoint-name", "--config"})) {
      throw UsageError{fmt::format("{} does not run on Flink, which has metrics of its own", name)};
    }
  }
}

Planner::Planner(const pipeline::Pipeline& pipeline, Registry registry, const run::Settings& shared,
                 bool is_detached)
    : registry_(registry) {
  const PasswordStandIn password;
  plan_.shared = shared;
  plan_.shared.option_files.clear();
  plan_.folder = std::filesystem::current_path();
  const std::size_t last = add(pipeline, std::nullopt);
  if (!is_sink(plan_.nodes[last].role)) throw UsageError{"on Flink, a pipeline must end with ep-sink"};
  if (plan_.nodes[last].role == Role::kCaller) {
    if (is_detached)
      throw UsageError{"with --detach, ep-sink needs --topic or -o, since nobody takes its output"};
    plan_.caller = last;
  } else if (!is_detached) {
    plan_.caller = plan_.nodes.size();
    plan_.nodes.push_back({.role = Role::kCaller});
  }
  // A live job holds whole events, so that its later tools may be changed at a savepoint.
  plan_.is_live ? add_receipts() : choose_members();
}

// A group is named after what cannot change at a savepoint.
void Planner::add_receipts() {
  std::string name = plan_.shared.checkpoint_directory ? url_of(*plan_.shared.checkpoint_directory) : "";
  for (const auto& [index, built] : tools_) {
    if (plan_.nodes[index].heads_task()) name += built.settings().command;
    if (plan_.nodes[index].role == Role::kSource)
      std::ranges::copy(built.values_of("--topic"), std::back_inserter(plan_.topics));
  }
  for (const auto& [index, built] : tools_) {
    if (plan_.nodes[index].role != Role::kTopicSink ||
        std::ranges::count(built.values_of("--timestamp"), "now") > 0)
      continue;
    name += built.values_of("--topic").front();
    plan_.nodes[index].receipt = Edge{plan_.nodes.size()};
    plan_.nodes.push_back({.role = Role::kReceipt,
                           .words = plan_.nodes[index].words,
                           .is_single = true,
                           .config_digest = plan_.nodes[index].config_digest,
                           .group = fmt::format("ep-sink-{:016x}", hash_bytes(name))});
  }
}

void Planner::choose_members() {
  std::vector<json::Usage> usages(plan_.nodes.size(), json::Usage::whole());
  for (const auto& [index, built] : std::views::reverse(tools_)) {
    Node& node = plan_.nodes[index];
    if (node.role == Role::kSource || is_sink(node.role)) continue;
    const json::Usage& of_results = usages[node.ports.front().node];
    usages[index] = pipeline::usage_of({built.settings(), built.job}, of_results);
    if (node.role == Role::kKeyed && !built.job.op->carries(of_results).paths.empty())
      node.members = pipeline::members_in(usages[index]);
  }
}

// Returns the node of the last command.
std::size_t Planner::add(const pipeline::Pipeline& pipeline, std::optional<Producer> input) {
  std::size_t last = 0;
  for (const pipeline::Command& command : pipeline) {
    last = add(command, input);
    input = Producer{last};
  }
  return last;
}

std::size_t Planner::add(const pipeline::Command& command, std::optional<Producer> input) {
  Substitutions substitutions;
  Node node{.words = expand(command, substitutions)};
  const std::string name = node.words.empty() ? "" : node.words.front();
  const std::size_t index = plan_.nodes.size();
  BuiltTool& built = tools_.try_emplace(index, registry_, name, plan_.shared).first->second;
  if (!built.tool || is_among(name, {"ep-backpressure", "ep-batch", "ep-tap", "ep-throttle"})) {
    throw Diagnostic{command.words.front().span,
                     fmt::format("'{}' is not a tool that runs on Flink", excerpt(name)), "see ep-flink(7)"};
  }
  built.prepare(node.words);
  try {
    if (built.has("--checkpoint")) throw UsageError{"on Flink, give --checkpoint to ep-run"};
    check_shared_options(*built.tool);
    refuse_secrets(built);
    choose_role(node, built);
    node.config_digest = built.digest_config();
    node.ports.resize(is_sink(node.role) ? 0 : 1 + built.settings().side_outputs.size());
    plan_.nodes.push_back(std::move(node));
    connect_inputs(index, input, substitutions);
  } catch (const UsageError& error) {
    throw UsageError{fmt::format("{}: {}", name, error.what())};
  }

  const run::Settings& settings = built.settings();
  for (std::size_t i = 0; i < settings.side_outputs.size(); ++i)
    connect_side_output({index, i + 1}, settings.side_outputs[i], substitutions);
  if (settings.late_path) connect_side_output({index, Producer::kLate}, *settings.late_path, substitutions);
  if (!substitutions.inputs.empty() || !substitutions.outputs.empty())
    throw UsageError{name + ": on Flink, <(...) and >(...) can only carry a stream from one tool to another"};
  if (settings.errors_path && plan_.nodes[index].role != Role::kCaller) {
    const Edge errors = directory(*settings.errors_path);
    plan_.nodes[index].errors = errors;
  }
  return index;
}

std::vector<std::string> Planner::expand(const pipeline::Command& command, Substitutions& substitutions) {
  // No process has so many descriptors, so these paths name nothing.
  constexpr std::size_t kFirstDescriptor = 2'000'000'000;
  return pipeline::expand(command, [&](const pipeline::Substitution& substitution) {
    std::string path = fmt::format("/dev/fd/{}", kFirstDescriptor + substitutions_++);
    if (substitution.is_input) {
      substitutions.inputs[path] = {add(substitution.pipeline, std::nullopt)};
    } else {
      substitutions.outputs[path] = &substitution.pipeline;
    }
    return path;
  });
}

void Planner::choose_role(Node& node, BuiltTool& built) {
  const run::Job& job = built.job;
  if (job.report) throw UsageError{"it prints a report and no stream, so run it without --flink"};
  if (job.source) {
    const source::Feed& feed = dynamic_cast<source::PartsProvider&>(*built.tool).parts().feed;
    node.role = Role::kSource;
    check_source(node, built, feed);
    // That directory is how a later run knows that starting from the group's offsets would lose state.
    if (feed.commits() && !plan_.shared.checkpoint_directory)
      throw UsageError{"on Flink, --group needs ep-run --checkpoint DIR"};
    plan_.is_live = plan_.is_live || feed.is_endless();
  } else if (job.destination) {
    node.role = role_of_sink(built);
  } else if (const auto* runner = dynamic_cast<const KeyedRunner*>(job.op.get())) {
    if (runner->logic().needs().order == Needs::Order::kWallClock)
      throw UsageError{"the wall clock does not run on Flink, where a restart would change the results"};
    node.role = Role::kKeyed;
    node.is_single = !runner->splits_by_key();
    node.files_digest = built.digest_option_files();
  } else if (job.op->has_state()) {
    node.role = Role::kUnkeyed;
    node.is_single = true;
  }
}

void Planner::connect_inputs(std::size_t node, std::optional<Producer> input, Substitutions& substitutions) {
  if (plan_.nodes[node].role != Role::kSource) {
    const std::vector<run::InputSpec>& inputs = tools_.at(node).settings().inputs;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const std::string& path = inputs[i].path;
      if (path == "-" && input) {
        connect(*std::exchange(input, std::nullopt), {node, i});
      } else if (const auto substituted = substitutions.inputs.extract(path)) {
        connect(substituted.mapped(), {node, i});
      } else if (path == "-") {
        throw UsageError{"stdin does not reach Flink, so start the pipeline with ep-source"};
      } else {
        throw UsageError{
            fmt::format("on Flink only ep-source reads files: write <(ep-source {})", excerpt(path))};
      }
    }
  }
  if (input) throw UsageError{"it does not read what the tool before it writes"};
}

void Planner::connect_side_output(Producer producer, const std::string& path, Substitutions& substitutions) {
  const auto substituted = substitutions.outputs.extract(path);
  if (!substituted) return connect(producer, directory(path));
  const Role last = plan_.nodes[add(*substituted.mapped(), producer)].role;
  if (last != Role::kTopicSink && last != Role::kFileSink)
    throw UsageError{"on Flink, >(...) must end with ep-sink --topic or ep-sink -o"};
}

void Planner::connect(Producer producer, Edge edge) {
  Node& node = plan_.nodes[producer.node];
  if (is_sink(node.role)) throw UsageError{"on Flink, no tool can read what ep-sink writes"};
  if (producer.port == Producer::kLate) {
    node.late = edge;
  } else {
    node.ports[producer.port] = edge;
  }
}

// Tools that name the same directory share its node, whose only word is the path.
Edge Planner::directory(const std::string& path) {
  if (io::names_stdout(path) || path.starts_with("/dev/"))
    throw UsageError{fmt::format("on Flink, an output is a directory of part files, and {} is none", path)};
  for (std::size_t i = 0; i < plan_.nodes.size(); ++i) {
    if (plan_.nodes[i].role == Role::kDirectory && plan_.nodes[i].words.front() == path) return {i};
  }
  plan_.nodes.push_back({.role = Role::kDirectory, .words = {path}});
  return {plan_.nodes.size() - 1};
}

Planner::Task Planner::task_of(std::size_t head) const {
  Task task{.tools = {head}};
  const auto add_outlet = [&](std::size_t node) {
    if (std::ranges::count(task.outlets, node) == 0) task.outlets.push_back(node);
  };
  const auto follow = [&](const Edge& edge) {
    const Node& next = plan_.nodes[edge.node];
    if (next.role != Role::kStateless) add_outlet(edge.node);
    if (next.role >= Role::kStateless && next.role <= Role::kFileSink) task.tools.push_back(edge.node);
    // A keyed tool rejects an event whose key it cannot find before it sends it.
    if (next.role == Role::kKeyed && next.errors) add_outlet(next.errors->node);
  };
  // Following an output may add to the tools.
  for (std::size_t next = 0; next < task.tools.size();) {
    const Node& node = plan_.nodes[task.tools[next++]];
    std::ranges::for_each(node.ports, follow);
    for (const std::optional<Edge>& edge : {node.late, node.errors, node.receipt}) {
      if (edge) follow(*edge);
    }
  }
  if (plan_.caller) add_outlet(*plan_.caller);
  return task;
}

std::string Planner::explain() const {
  std::string text;
  for (const auto& [index, built] : tools_) {
    const Node& node = plan_.nodes[index];
    std::string_view work = "in the tasks of the tool before it";
    if (node.heads_task()) work = node.role == Role::kSource ? "split by partitions" : "split by key";
    if (node.is_single) work = "as one task";
    if (node.role == Role::kCaller) work = "here, on the results that come back";
    const std::string sent =
        node.members ? printable(fmt::format("; gets only {}", fmt::join(*node.members, ", "))) : "";
    text += fmt::format("{}: {}{}\n", node.words.front(), work, sent);
  }
  return text;
}

}  // namespace ep::flink
