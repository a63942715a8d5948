// The options of ep-run.
#include <fmt/format.h>

#include "connect/io/file.hpp"
#include "connect/io/resources.hpp"
#include "core/state/key.hpp"
#include "operators/common/tools.hpp"
#include "operators/run/registry.hpp"

namespace ep::operators {
namespace {

class RunTool final : public cli::Tool {
 public:
  RunTool()
      : Tool(
            {.name = "ep-run",
             .summary = "run a whole pipeline in one process, on every core",
             .usage = "PIPELINE",
             .example = "ep-run 'ep-source orders.jsonl --time ts | ep-filter \"amount > 400\" | ep-sink'"}) {
    add({"-f,--file", "FILE", "read the pipeline from this file"}, file_);
    add_number({"--threads", "N", "how many threads share each stage's work (default: from the cores)"},
               threads_, 1, kKeyGroups);
    add({"--explain", "", "check the pipeline, print how each stage would run, and exit"}, explain_);
  }

 private:
  run::Job build() override {
    const std::string text = file_ ? io::read_option_file("--file", *file_) : take_argument("PIPELINE");
    if (!arguments().empty()) {
      throw UsageError{fmt::format("too many arguments, from '{}' on; put the whole pipeline in quotes",
                                   excerpt(arguments().front()))};
    }
    if (file_) settings().option_files.push_back(*file_);
    diagnosing(file_.value_or("pipeline"), text, [&] {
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
};

}  // namespace

std::unique_ptr<cli::Tool> run_tool() { return std::make_unique<RunTool>(); }

}  // namespace ep::operators
