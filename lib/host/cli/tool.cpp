#include "host/cli/tool.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <new>

#include "connect/io/file.hpp"
#include "core/base/text.hpp"
#include "host/metrics/server.hpp"

namespace ep::cli {
namespace {

std::ptrdiff_t count_uses(const CommandLine& line, const DeclaredOption* option) {
  return std::count_if(line.uses.begin(), line.uses.end(),
                       [&](const Use& use) { return use.option == option; });
}

// The command line wins, except that a repeatable option adds to the file's.
void add_defaults(CommandLine& line, CommandLine config) {
  std::erase_if(config.uses,
                [&](const Use& use) { return !use.option->repeatable && count_uses(line, use.option) > 0; });
  line.uses.insert(line.uses.begin(), config.uses.begin(), config.uses.end());
  if (line.arguments.empty()) line.arguments = std::move(config.arguments);
}

run::InputSpec named_input(const std::string& argument) {
  const std::size_t equals = argument.find('=');
  const bool is_path =
      equals == std::string::npos || equals == 0 || argument.find('/') < equals || io::exists(argument);
  if (is_path) return {.path = argument};
  return {.path = argument.substr(equals + 1), .name = argument.substr(0, equals)};
}

}  // namespace

Tool::Tool(About about) : about_(std::move(about)) { settings_.tool = about_.name; }

std::string Tool::take_argument(std::string_view what) {
  if (arguments_.empty()) {
    throw UsageError{fmt::format("missing {}; usage: {} {}", what, about_.name, about_.usage)};
  }
  std::string first = std::move(arguments_.front());
  arguments_.erase(arguments_.begin());
  return first;
}

const std::vector<run::InputSpec>& Tool::take_named_inputs() {
  const std::size_t own = line_.arguments.size() - arguments_.size();
  std::vector<std::string> identity{line_.arguments.begin(),
                                    line_.arguments.begin() + static_cast<std::ptrdiff_t>(own)};
  for (const std::string& argument : std::exchange(arguments_, {})) {
    settings_.inputs.push_back(named_input(argument));
    // Not the path: that of a process substitution may differ from run to run.
    if (!settings_.inputs.back().name.empty()) identity.push_back(settings_.inputs.back().name + "=");
  }
  if (settings_.inputs.empty()) settings_.inputs.push_back({.path = "-"});
  const auto is_stdin = [](const run::InputSpec& input) { return input.path == "-"; };
  if (std::count_if(settings_.inputs.begin(), settings_.inputs.end(), is_stdin) > 1) {
    throw UsageError{"stdin can be only one of the inputs"};
  }
  describe_command(identity);
  return settings_.inputs;
}

void Tool::take_single_input() {
  if (arguments_.size() > 1) {
    throw UsageError{
        fmt::format("too many arguments: '{}' would be the input, and then comes '{}'. Is a quote missing? "
                    "usage: {} {}",
                    excerpt(arguments_[0]), excerpt(arguments_[1]), about_.name, about_.usage)};
  }
  settings_.inputs.push_back({.path = arguments_.empty() ? "-" : arguments_[0]});
  describe_command(std::span{line_.arguments}.first(line_.arguments.size() - arguments_.size()));
}

Port Tool::open_side_output(const std::string& path) {
  settings_.side_outputs.push_back(path);
  return static_cast<Port>(settings_.side_outputs.size());
}

void Tool::read(const std::vector<std::string>& arguments) {
  add_shared_options();
  const char* const directory = std::getenv("EP_CHECKPOINT");
  if (!settings_.checkpoint_directory && directory != nullptr && *directory != '\0') {
    settings_.checkpoint_directory = directory;
  }
  line_ = parse_command_line(options_, arguments);
  const auto config = std::find_if(line_.uses.begin(), line_.uses.end(),
                                   [](const Use& use) { return use.option->name == "--config"; });
  if (config != line_.uses.end()) {
    const std::string& path = settings_.option_files.emplace_back(config->values[0]);
    add_defaults(line_, parse_config(options_, about_.name, path, ConfigPart::kWhole));
    settings_.pipeline_config = path;
  } else if (settings_.pipeline_config) {
    const std::string& path = settings_.option_files.emplace_back(*settings_.pipeline_config);
    if (io::can_be_read_only_once(path))
      throw UsageError{"each stage reads the --config of ep-run, so it cannot be a pipe"};
    add_defaults(line_, parse_config(options_, about_.name, path, ConfigPart::kOwnTable));
  }

  for (const Use& use : line_.uses) {
    try {
      const bool repeated =
          !use.option->repeatable && !use.values.empty() && count_uses(line_, use.option) > 1;
      if (repeated) throw UsageError{"may be given only once"};
      use.option->take(use.values);
    } catch (const UsageError& error) {
      const std::string name = use.option->spellings().back();
      const std::string_view problem = error.what();
      if (problem.starts_with(name)) throw;
      throw UsageError{fmt::format("{}: {}", name, problem)};
    }
    if (report_) return;
  }
  for (const DeclaredOption& option : options_) {
    if (!option.required || count_uses(line_, &option) > 0) continue;
    throw UsageError{fmt::format("missing {} {}: {}", option.spellings().back(), option.value, option.help)};
  }
  arguments_ = line_.arguments;
  describe_command(arguments_);
}

run::Job Tool::prepare(const std::vector<std::string>& arguments) {
  read(arguments);
  if (report_) return {.report = [this] { return *report_; }};
  if (language_) language_->is_nondeterministic = std::make_shared<std::atomic<bool>>();
  run::Job job = build();
  // A sequence from RAND(seed) would depend on how the events are shared out.
  if (job.op && language_ && *language_->is_nondeterministic) settings_.threads = 1;
  if (job.op && settings_.inputs.empty()) take_single_input();
  if (settings_.metrics) settings_.stage = settings_.metrics->add_stage();
  return job;
}

}  // namespace ep::cli
