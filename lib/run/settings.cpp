#include "run/settings.hpp"

#include <fmt/format.h>

#include "io/file.hpp"

namespace ep::run {

std::string InputSpec::label() const {
  if (!name.empty()) return name;
  return path == "-" ? "stdin" : path;
}

void say(const Settings& settings, std::string_view message) {
  io::write_stderr(fmt::format("{}: {}\n", settings.tool, message));
}

}  // namespace ep::run
