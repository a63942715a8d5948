#include "host/flink/caller.hpp"

#include <fmt/format.h>

#include <array>
#include <set>

#include "connect/io/signals.hpp"
#include "core/base/text.hpp"
#include "host/flink/batch.hpp"
#include "host/flink/client_process.hpp"
#include "host/flink/tool_output.hpp"

namespace ep::flink {
namespace {

// For a job whose sink is on the cluster.
class NoResults final : public Link {
 public:
  using Link::write;
  void write(const Event& /*event*/) override { StateReader::fail(); }
};

class Caller {
 public:
  Caller(Planner& planner, BuiltTool* sink)
      : planner_(planner),
        settings_(settings_for(planner, sink)),
        runtime_(settings_,
                 sink != nullptr ? std::move(sink->job.destination) : std::make_unique<NoResults>()) {
    settings_.stats = settings_.stats && sink != nullptr;
    for (std::size_t node = 0; node < planner.plan().nodes.size(); ++node)
      is_traced_ = is_traced_ || (planner.tool_of(node) != nullptr && planner.tool_of(node)->has("--trace"));
  }

  int run(const Options& options) {
    return runtime_.run([&] {
      runtime_.open();
      ClientProcess client{job_spec(planner_, options), options.cluster == "local"};
      runtime_.begin(Control{.kind = Control::Kind::kStart, .live = planner_.plan().is_live});
      runtime_.note_framed_input();
      follow(client);
      const int client_status = client.wait();
      for (const auto& [node, counts] : counts_) say_totals(*planner_.tool_of(node), counts);
      if (client_status == ClientProcess::kExitStopped) return Ending::kStopped;
      return client_status == 0 ? Ending::kComplete : Ending::kCut;
    });
  }

 private:
  // On Flink, --errors names a directory that the cluster makes. What is refused here goes to a file beside
  // it.
  static run::Settings settings_for(const Planner& planner, const BuiltTool* sink) {
    run::Settings settings = sink != nullptr ? sink->settings() : planner.plan().shared;
    std::optional<std::string>& path = settings.errors_path;
    if (path && sink != nullptr && (sink->has("--url") || sink->has("--exec"))) {
      path->erase(path->find_last_not_of('/') + 1);
      if (path->find(":/") != std::string::npos) path->erase(0, path->rfind('/') + 1);
      *path += ".jsonl";
    } else {
      path.reset();
    }
    settings.checkpoint_directory.reset();
    return settings;
  }

  void follow(ClientProcess& client) {
    for (const std::array descriptors{client.frames().file().descriptor()};;) {
      if (!runtime_.wait(descriptors, std::nullopt)) {
        client.stop();
        continue;
      }
      const std::optional<Frame> frame = client.frames().read();
      if (!frame) return;
      if (frame->kind == Frame::Kind::kDone) {
        io::File::open_output("-").write(frame->bytes);  // The id of a job that is detached.
        continue;
      }
      for (StateReader in{frame->bytes}; !in.at_end();) take_record(in);
    }
  }

  void take_record(StateReader& in) {
    switch (in.choice(CallerRecord::kCounts)) {
      case CallerRecord::kEvent: return write(read_event(in));
      case CallerRecord::kMessages: return show(in.text());
      case CallerRecord::kCounts:
        Counts& counts = counts_[in.number()];
        for (std::uint64_t* count : {&counts.in, &counts.out, &counts.rejected, &counts.late})
          *count += in.number();
    }
  }

  void write(const Event& event) {
    runtime_.count_input();
    try {
      runtime_.event(event);
    } catch (const RecordError& error) {
      runtime_.reject(event, error.what());
    }
  }

  // Every task of a tool tends to say the same.
  void show(std::string_view lines) {
    constexpr std::size_t kMostRemembered = 64;
    while (!lines.empty()) {
      const std::string_view line = lines.substr(0, std::min(lines.find('\n'), lines.size() - 1) + 1);
      lines.remove_prefix(line.size());
      if (shown_.size() == kMostRemembered) shown_.clear();
      if (is_traced_ || shown_.emplace(line).second) io::write_stderr(line);
    }
  }

  void say_totals(const BuiltTool& tool, const Counts& counts) {
    const run::Settings& settings = tool.settings();
    const auto tell = [&](std::uint64_t count, std::string_view noun, std::string_view option,
                          const std::optional<std::string>& path) {
      if (count == 0) return;
      if (!path) runtime_.add_lost(count);
      const bool is_branch = path && path->starts_with("/dev/fd/");
      run::say(settings,
               count_of(count, noun) + (is_branch ? " passed on"
                                        : path    ? " kept in " + printable(*path)
                                               : fmt::format(" discarded ({} DIR would keep them)", option)));
    };
    tell(counts.rejected, "rejected record", "--errors", settings.errors_path);
    tell(counts.late, "late event", "--late", settings.late_path);
    if (!settings.stats) return;
    const metrics::Sample sample{.tool = settings.tool,
                                 .in = counts.in,
                                 .out = counts.out,
                                 .late = counts.late,
                                 .rejected = counts.rejected};
    io::write_stderr(run::common_stats(sample).json() + '\n');
  }

  Planner& planner_;
  run::Settings settings_;
  run::Runtime runtime_;
  std::map<std::size_t, Counts> counts_;
  std::set<std::string> shown_;
  bool is_traced_ = false;  // A trace repeats itself for a reason.
};

}  // namespace

int run_on_flink(Planner& planner, const Options& options) {
  const std::optional<std::size_t> node = planner.plan().caller;
  BuiltTool* const sink = node ? planner.tool_of(*node) : nullptr;
  const int status = Caller{planner, sink}.run(options);
  return status == 0 && sink != nullptr && sink->job.status_on_success ? sink->job.status_on_success()
                                                                       : status;
}

}  // namespace ep::flink
