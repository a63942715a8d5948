// The options of ep-run.
#include <fmt/format.h>

#include "connect/io/file.hpp"
#include "connect/io/resources.hpp"
#include "core/state/key.hpp"
#include "host/flink/caller.hpp"
#include "host/flink/worker.hpp"
#include "host/pipeline/graph.hpp"
#include "host/pipeline/secrets.hpp"
#include "operators/common/tools.hpp"
#include "operators/run/registry.hpp"

namespace ep::operators {
namespace {

class RunTool final : public cli::Tool {
 public:
  RunTool()
      : Tool(
            {.name = "ep-run",
             .summary = "run a whole pipeline in one process, or on a Flink cluster",
             .usage = "PIPELINE",
             .example = "ep-run 'ep-source orders.jsonl --time ts | ep-filter \"amount > 400\" | ep-sink'"}) {
    add({"-f,--file", "FILE", "read the pipeline from this file"}, file_);
    add_number({"--threads", "N", "how many threads share each stage's work (default: from the cores)"},
               threads_, 1, kKeyGroups);
    add({"--explain", "", "check the pipeline, print how each stage would run, and exit"}, explain_);
    add({"--flink", "URL", "run it on this Flink cluster, or on an embedded one with `local`"},
        flink_.cluster);
    add_number({"--parallelism", "N", "how many tasks share each stage on Flink (default: its free slots)"},
               flink_.parallelism, 1, kKeyGroups);
    add_number({"--shards", "N", "how many readers share a topic on Flink (default: the parallelism)"},
               flink_.shards, 1, 1024);
    add({"--savepoint", "PATH", "go on from this savepoint or checkpoint of Flink's"}, flink_.savepoint);
    add({"--detach", "", "print the id of the Flink job, and leave it running"}, flink_.detach);
    add({"--flink-worker", "", "serve one task of a Flink job, which starts it"}, is_worker_);
  }

 private:
  run::Job build() override {
    if (is_worker_) return {.source = [](auto /*none*/) { return flink::serve(registry()); }};
    const std::string text = file_ ? io::read_option_file("--file", *file_) : take_argument("PIPELINE");
    if (!arguments().empty()) {
      throw UsageError{fmt::format("too many arguments, from '{}' on; put the whole pipeline in quotes",
                                   excerpt(pipeline::without_secrets(arguments().front())))};
    }
    if (file_) settings().option_files.push_back(*file_);
    return flink_.cluster ? build_for_flink(text) : build_for_threads(text);
  }

  run::Job build_for_flink(const std::string& text) {
    const std::string& cluster = flink_.cluster.value();
    if (cluster != "local" && !cluster.starts_with("http://") && !cluster.starts_with("https://"))
      throw UsageError{"--flink takes `local` or the URL of a JobManager, such as http://flink:8081"};
    if (cluster == "local" && flink_.detach)
      throw UsageError{"--flink local ends with ep-run, so it cannot --detach"};
    if (threads_ != 0) throw UsageError{"--threads does not go with --flink; use --parallelism"};
    flink::check_shared_options(*this);
    diagnosing(file_.value_or("pipeline"), pipeline::without_secrets(text),
               [&] { planner_.emplace(pipeline::parse(text), registry(), settings(), flink_.detach); });
    if (explain_) return {.report = [this] { return planner_->explain(); }};
    return {.source = [this](auto /*none*/) { return flink::run_on_flink(*planner_, flink_); }};
  }

  run::Job build_for_threads(const std::string& text) {
    if (flink_.parallelism != 0 || flink_.shards != 0 || flink_.savepoint || flink_.detach)
      throw UsageError{"--parallelism, --shards, --savepoint and --detach need --flink URL"};
    diagnosing(file_.value_or("pipeline"), pipeline::without_secrets(text), [&] {
      const pipeline::Pipeline stages = pipeline::parse(text);
      choose_threads(stages.size());
      graph_.emplace(stages, registry(), settings());
    });
    if (explain_) return {.report = [this] { return graph_->explain(); }};
    return {.source = [this](std::unique_ptr<run::Destination> /*none*/) { return graph_->run(); }};
  }

  // Where the stages alone keep every core busy, sharing their work only moves it between caches.
  void choose_threads(std::size_t stages) {
    const std::size_t cores = std::min(io::usable_cores(), kKeyGroups);
    settings().file_threads = settings().threads = threads_ != 0 ? threads_ : cores;
    if (threads_ == 0 && stages > cores) settings().threads = 1;
  }

  std::optional<std::string> file_;
  std::uint64_t threads_ = 0;
  bool explain_ = false;
  std::optional<pipeline::Graph> graph_;
  flink::Options flink_;
  bool is_worker_ = false;
  std::optional<flink::Planner> planner_;
};

}  // namespace

std::unique_ptr<cli::Tool> run_tool() { return std::make_unique<RunTool>(); }

}  // namespace ep::operators
