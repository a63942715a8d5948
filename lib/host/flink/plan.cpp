#include "host/flink/plan.hpp"

#include <filesystem>

#include "connect/io/file.hpp"
#include "core/base/hash.hpp"

namespace ep::flink {
namespace {

// Raise it when the plan, the batches or the messages to and from Java change.
constexpr std::uint64_t kProtocolVersion = 3;

void save_edge(StateWriter& out, const std::optional<Edge>& edge) {
  out.flag(edge.has_value());
  if (!edge) return;
  out.number(edge->node);
  out.number(edge->input);
}

std::optional<Edge> restore_edge(StateReader& in) {
  if (!in.flag()) return std::nullopt;
  return Edge{.node = in.number(), .input = in.number()};
}

void save_texts(StateWriter& out, const std::vector<std::string>& texts) {
  out.number(texts.size());
  for (const std::string& text : texts) out.text(text);
}

std::vector<std::string> restore_texts(StateReader& in) {
  std::vector<std::string> texts(in.count());
  for (std::string& text : texts) text = in.text();
  return texts;
}

}  // namespace

std::string Plan::save() const {
  StateWriter out;
  out.number(kProtocolVersion);
  out.number(kStateVersion);
  out.number(nodes.size());
  for (const Node& node : nodes) {
    out.choice(node.role);
    save_texts(out, node.words);
    out.flag(node.is_single);
    out.number(node.files_digest);
    out.number(node.config_digest);
    out.text(node.group);
    out.flag(node.members.has_value());
    if (node.members) save_texts(out, *node.members);
    out.number(node.ports.size());
    for (const Edge& edge : node.ports) save_edge(out, edge);
    save_edge(out, node.late);
    save_edge(out, node.errors);
    save_edge(out, node.receipt);
  }
  out.flag(caller.has_value());
  if (caller) out.number(*caller);
  out.flag(is_live);
  save_texts(out, topics);
  out.text(folder);
  out.flag(shared.errors_path.has_value());
  if (shared.errors_path) out.text(*shared.errors_path);
  out.flag(shared.pipeline_config.has_value());
  if (shared.pipeline_config) out.text(*shared.pipeline_config);
  out.flag(shared.strict);
  out.flag(shared.stats);
  out.number(shared.max_record);
  out.number(shared.max_depth);
  return out.buffer().str();
}

Plan Plan::restore(std::string_view bytes) {
  StateReader in{bytes};
  if (in.number() != kProtocolVersion || in.number() != kStateVersion)
    throw Failure{"this machine has another version of ep than the one that submitted the job"};
  Plan plan;
  plan.nodes.resize(in.count());
  for (Node& node : plan.nodes) {
    node.role = in.choice(Node::Role::kCaller);
    node.words = restore_texts(in);
    node.is_single = in.flag();
    node.files_digest = in.number();
    node.config_digest = in.number();
    node.group = in.text();
    if (in.flag()) node.members = restore_texts(in);
    node.ports.resize(in.count());
    for (Edge& edge : node.ports) edge = restore_edge(in).value_or(Edge{});
    node.late = restore_edge(in);
    node.errors = restore_edge(in);
    node.receipt = restore_edge(in);
  }
  if (in.flag()) plan.caller = in.number();
  plan.is_live = in.flag();
  plan.topics = restore_texts(in);
  plan.folder = in.text();
  if (in.flag()) plan.shared.errors_path = in.text();
  if (in.flag()) plan.shared.pipeline_config = in.text();
  plan.shared.strict = in.flag();
  plan.shared.stats = in.flag();
  plan.shared.max_record = in.number();
  plan.shared.max_depth = in.number();
  return plan;
}

std::string url_of(const std::string& folder) {
  const bool is_url = folder.find(":/") != std::string::npos;
  std::string url =
      is_url ? folder : "file://" + std::filesystem::absolute(folder).lexically_normal().string();
  if (url.ends_with('/') && !url.ends_with("//")) url.pop_back();
  return url;
}

void BuiltTool::prepare(const std::vector<std::string>& words) {
  // A source of files must know that it will be saved. But it is Flink that keeps the checkpoints.
  settings().checkpoint_directory = "/dev/null";
  job = pipeline::prepare(*tool, words);
  settings().checkpoint_directory.reset();
}

std::vector<std::string> BuiltTool::values_of(std::string_view option) const {
  std::vector<std::string> values;
  for (const cli::Use& use : tool->uses()) {
    if (use.option->spellings().back() == option) values.push_back(use.values.empty() ? "" : use.values[0]);
  }
  return values;
}

std::uint64_t BuiltTool::digest_option_files() const {
  std::string contents;
  for (const std::string& path : settings().option_files) {
    if (path != settings().pipeline_config) contents += io::read_file(path);
  }
  return hash_bytes(contents);
}

std::uint64_t BuiltTool::digest_config() const {
  const std::optional<std::string>& path = settings().pipeline_config;
  return path ? hash_bytes(io::read_file(*path)) : 0;
}

}  // namespace ep::flink
