// What every tool is told by its command line.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/size.hpp"
#include "core/base/time.hpp"
#include "core/json/validate.hpp"
#include "host/recovery/options.hpp"

namespace ep::metrics {
class Server;
}

namespace ep::run {

inline constexpr int kExitFailed = 1;
inline constexpr int kExitUsage = 2;
inline constexpr int kExitLost = 3;
inline constexpr int kExitNoEvents = 4;

struct InputSpec {
  std::string path;  // "-" is stdin.
  std::string name;  // The NAME of NAME=INPUT, or empty.

  // What messages call it.
  std::string label() const;
};

struct Settings {
  std::string tool;
  std::vector<InputSpec> inputs;
  std::vector<std::string> option_files;  // Such as that of --config.
  // That of ep-run, whose tables are for its stages.
  std::optional<std::string> pipeline_config;

  // The paths of the side outputs, by port, from port 1.
  std::vector<std::string> side_outputs;
  // Files that the destination writes itself.
  std::vector<std::string> own_outputs;
  bool appends = false;  // The destination adds to those files instead of emptying them.
  std::optional<std::string> late_path;
  std::optional<std::string> errors_path;
  bool strict = false;

  bool stats = false;
  std::optional<Duration> stats_every;
  std::shared_ptr<metrics::Server> metrics;  // The stages of ep-run share one.
  std::size_t stage = 0;                     // This tool's number there.

  std::size_t threads = 1;  // How many may share the work of this tool.
  // How many may scan a large file for an operator without state. Even a tool in a shell pipeline does that.
  std::optional<std::size_t> file_threads;
  std::size_t max_record = 64 * kMiB;
  std::size_t max_depth = json::kDefaultMaxDepth;

  std::optional<std::string> checkpoint_directory;
  // What the tool's checkpoints are filed under: see recovery::Options.
  std::string command;
  std::vector<std::string> spellings;
};

// Writes a line to stderr, after the tool's name.
void say(const Settings& settings, std::string_view message);

// What no output may overwrite.
std::vector<std::string> files_read(const Settings& settings);
// The outputs that options name, apart from --errors.
std::vector<std::string> files_written(const Settings& settings);

recovery::Options checkpoint_options(const Settings& settings);

}  // namespace ep::run
