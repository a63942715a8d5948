#include "host/run/settings.hpp"

#include <fmt/format.h>

#include "connect/io/file.hpp"
#include "connect/io/overlap.hpp"

namespace ep::run {

std::string InputSpec::label() const {
  if (!name.empty()) return name;
  return path == "-" ? "stdin" : path;
}

std::vector<std::string> files_read(const Settings& settings) {
  std::vector<std::string> paths = settings.option_files;
  for (const InputSpec& input : settings.inputs) paths.push_back(input.path);
  return paths;
}

std::vector<std::string> files_written(const Settings& settings) {
  std::vector<std::string> paths = settings.side_outputs;
  paths.insert(paths.end(), settings.own_outputs.begin(), settings.own_outputs.end());
  if (settings.late_path) paths.push_back(*settings.late_path);
  return paths;
}

recovery::Options checkpoint_options(const Settings& settings) {
  std::vector<std::string> files = files_written(settings);
  if (settings.errors_path) files.push_back(*settings.errors_path);
  std::erase_if(files, [](const std::string& path) {
    return io::names_stdout(path) || io::names_stderr(path) || io::ids_of_output(path).empty();
  });
  return {.directory = settings.checkpoint_directory,
          .command = settings.command,
          .spellings = settings.spellings,
          .side_files = std::move(files)};
}

void say(const Settings& settings, std::string_view message) {
  io::write_stderr(fmt::format("{}: {}\n", settings.tool, message));
}

}  // namespace ep::run
