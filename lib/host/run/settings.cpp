#include "host/run/settings.hpp"

#include <fmt/format.h>

#include "connect/io/file.hpp"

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

void say(const Settings& settings, std::string_view message) {
  io::write_stderr(fmt::format("{}: {}\n", settings.tool, message));
}

}  // namespace ep::run
