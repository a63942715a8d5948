#include "host/pipeline/graph.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <numeric>
#include <system_error>
#include <thread>

#include "connect/io/overlap.hpp"
#include "connect/io/pipe_note.hpp"
#include "core/base/text.hpp"
#include "host/cli/main.hpp"
#include "host/pipeline/pruning_plan.hpp"
#include "host/pipeline/secrets.hpp"
#include "host/run/channel_destination.hpp"

namespace ep::pipeline {
namespace {

io::StandardStreams make_pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw_system_failure("cannot create a pipe");
  return {.input = ends[0], .output = ends[1]};
}

// Each tool closes its own stdin and stdout, so it needs its own descriptors for those of the process.
int duplicate(int descriptor) {
  const int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
  if (copy < 0) throw_system_failure("cannot duplicate a descriptor");
  return copy;
}

// While it lives, "-" on this thread is another tool's stdin or stdout.
class Redirection {
 public:
  explicit Redirection(io::StandardStreams streams)
      : before_(std::exchange(io::standard_streams(), streams)) {}
  Redirection(const Redirection&) = delete;
  ~Redirection() { io::standard_streams() = before_; }

 private:
  io::StandardStreams before_;
};

// To the system, /dev/stdin is the stdin of the whole process. The path may follow NAME= or --option=.
void redirect_stdin_paths(std::vector<std::string>& words, int input) {
  if (io::pipe_id("-", input) == io::pipe_id("-", STDIN_FILENO)) return;
  for (std::string& word : words) {
    const std::size_t begin = word.rfind('=') + 1;
    const std::string_view path = std::string_view{word}.substr(begin);
    if (path == "/dev/stdin" || path == "/dev/fd/0")
      word = fmt::format("{}/dev/fd/{}", word.substr(0, begin), input);
  }
}

[[noreturn]] void refuse_program(Registry registry, const std::string& name, Span span) {
  std::vector<std::string> names;
  for (const RegisteredTool& tool : registry) names.emplace_back(tool.name);
  const std::optional<std::string> meant = nearest(name, names);
  throw Diagnostic{
      span, fmt::format("'{}' is not a tool that ep-run can run", excerpt(without_secrets(name))),
      meant ? fmt::format("did you mean {}?", *meant) : "pipe other programs into or out of ep-run"};
}

bool reads_only_stdin(const run::Settings& settings) {
  return settings.inputs.size() == 1 && settings.inputs.front().path == "-";
}

// Has `writer` scan for all that `reader` scans for, if it can. Returns the slots where those values will be.
std::vector<json::Slot> share_scan(run::Job& writer, const run::Job& reader) {
  std::vector<json::Slot> slots;
  if (writer.scan_also) {
    for (const json::Projection* later : reader.scans_for) {
      std::ranges::copy(writer.scan_also(*later), std::back_inserter(slots));
    }
  } else if (writer.op && writer.op->passes_events_on()) {
    writer.scans_for = reader.scans_for;
    for (const json::Projection* later : reader.scans_for) slots.resize(slots.size() + later->nodes().size());
    std::iota(slots.begin(), slots.end(), writer.op->projection().nodes().size());
  }
  return slots;
}

}  // namespace

Graph::Graph(const Pipeline& pipeline, Registry registry, run::Settings shared)
    : registry_(registry), shared_(std::move(shared)) {
  add(pipeline, {duplicate(STDIN_FILENO), duplicate(STDOUT_FILENO)}, 0);
  refuse_overlap();
}

void Graph::add(const Pipeline& pipeline, io::StandardStreams ends, std::size_t depth) {
  std::vector<Node*> chain;
  for (const Command& command : pipeline) {
    const io::StandardStreams pipe = &command == &pipeline.back() ? ends : make_pipe();
    Node& node = *chain.emplace_back(&nodes_.emplace_back());
    node.depth = depth;
    node.streams = {std::exchange(ends.input, pipe.input), pipe.output};
    build(node, command);
  }
  connect(chain);
}

void Graph::build(Node& node, const Command& command) {
  std::vector<std::string> words =
      expand(command, [&](const Substitution& inner) { return substitute(node, inner); });
  const std::string name = words.empty() ? "" : words.front();
  node.tool = make_tool(registry_, name, shared_);
  if (!node.tool) refuse_program(registry_, name, command.words.front().span);
  redirect_stdin_paths(words, node.streams.input);
  const Redirection redirection{node.streams};
  node.job = prepare(*node.tool, words);
  const auto is_limit = [](const cli::Use& use) { return use.option->name == "--max-state"; };
  if (std::ranges::none_of(node.tool->uses(), is_limit)) node.job.state_budget = &state_budget_;
}

std::string Graph::substitute(Node& node, const Substitution& substitution) {
  const io::StandardStreams pipe = make_pipe();
  node.substituted.push_back(substitution.is_input ? pipe.input : pipe.output);
  add(substitution.pipeline,
      substitution.is_input ? io::StandardStreams{duplicate(STDIN_FILENO), pipe.output}
                            : io::StandardStreams{pipe.input, duplicate(STDOUT_FILENO)},
      node.depth + 1);
  return fmt::format("/dev/fd/{}", node.substituted.back());
}

// Neighbours exchange events through a channel wherever the text of the stream would add nothing.
void Graph::connect(std::span<Node* const> chain) {
  constexpr std::size_t kBlockBytesPerThread = 128 * kKiB;
  for (std::size_t i = chain.size() - 1; i > 0; --i) {
    Node& writer = *chain[i - 1];
    Node& reader = *chain[i];
    const run::Settings& written = writer.tool->settings();
    const run::Settings& read = reader.tool->settings();
    // At the head of a chain, an operator without state shares out its file and gets text back from its
    // threads.
    const bool scans_file = i == 1 && writer.job.op && writer.job.op->replicate();
    if (writer.job.report || writer.job.destination || scans_file) continue;
    if (!reader.job.op || !reads_only_stdin(read) || read.max_depth < written.max_depth) continue;

    run::Channel& channel =
        channels_.emplace_back(std::clamp<std::size_t>(shared_.threads, 2, 16) * kBlockBytesPerThread);
    reader.job.channel = &channel;
    reader.job.scans_for.insert(reader.job.scans_for.begin(), &reader.job.op->projection());
    const Redirection redirection{writer.streams};
    writer.job.destination = std::make_unique<run::ChannelDestination>(
        channel, io::File::open_output("-"), share_scan(writer.job, reader.job),
        writer.job.scan_also ? prune(writer, chain.subspan(i)) : std::nullopt);
  }
}

std::optional<run::Pruning> Graph::prune(Node& source, std::span<Node* const> later) {
  std::vector<LaterStage> stages;
  for (const Node* node : later) stages.push_back({node->tool->settings(), node->job});
  if (!use_envelopes(stages)) source.job.omit_envelopes();
  source.members_passed_on = members_used(stages);
  if (!source.members_passed_on) return std::nullopt;
  return plan_pruning(source.job, *source.members_passed_on, stages);
}

void Graph::refuse_overlap() const {
  std::vector<std::string> read;
  std::vector<std::string> written;
  for (const Node& node : nodes_) {
    std::ranges::copy(run::files_read(node.tool->settings()), std::back_inserter(read));
    std::ranges::copy(run::files_written(node.tool->settings()), std::back_inserter(written));
  }
  // What each tool calls stdout is its own.
  std::erase_if(written, io::names_stdout);
  written.emplace_back("-");
  io::refuse_overlap(read, written);
  for (const Node& node : nodes_) {
    if (const std::optional<std::string>& errors = node.tool->settings().errors_path)
      io::refuse_overlap(read, {&*errors, 1});
  }
}

std::string Graph::explain() const {
  std::string text;
  for (const Node& node : nodes_) {
    std::string_view work = "on one thread";
    const bool has_threads = node.tool->settings().threads > 1;
    if (has_threads && (node.job.source || (node.job.op && node.job.op->replicate())))
      work = "split by blocks";
    if (has_threads && node.job.op && node.job.op->splits_by_key()) work = "split by key";
    std::string sharing;
    if (node.job.channel != nullptr && node.job.scans_for.size() > 1) {
      sharing = fmt::format("; one scan serves {} stages", node.job.scans_for.size());
    }
    if (const auto& members = node.members_passed_on) {
      sharing = members->empty()
                    ? "; later stages use no property"
                    : printable(fmt::format("; later stages use only {}", fmt::join(*members, ", ")));
    }
    text += fmt::format("{:{}}{}: {}{}\n", "", 2 * node.depth, node.tool->settings().tool, work, sharing);
  }
  return text;
}

int Graph::run() {
  {
    std::vector<std::jthread> threads;
    threads.reserve(nodes_.size());
    try {
      for (Node& node : nodes_) threads.emplace_back([&node] { run_node(node); });
    } catch (const std::system_error& error) {
      // The stages that have started would wait for the others for ever.
      std::for_each(nodes_.begin() + std::ssize(threads), nodes_.end(),
                    [](Node& node) { close_node(node, node.streams); });
      throw Failure{fmt::format("cannot start a thread for each stage: {}", error.what())};
    }
  }
  for (const int status : {run::kExitUsage, run::kExitFailed, run::kExitLost, run::kExitNoEvents}) {
    if (std::ranges::count(nodes_, status, &Node::status) > 0) return status;
  }
  return 0;
}

void Graph::run_node(Node& node) {
  const Redirection redirection{node.streams};
  node.status = cli::run_job(node.tool->settings(), [&]() -> run::Job& { return node.job; });
  close_node(node, io::standard_streams());
}

// This tells its neighbours that a tool has gone, as the end of a process would. It may have closed its
// stdout.
void Graph::close_node(const Node& node, io::StandardStreams streams) {
  if (node.job.channel != nullptr) node.job.channel->close();
  for (const int descriptor : node.substituted) close(descriptor);
  close(streams.input);
  if (streams.output >= 0) close(streams.output);
}

}  // namespace ep::pipeline
