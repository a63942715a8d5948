#include "connect/io/overlap.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "connect/io/file.hpp"
#include "core/base/error.hpp"
#include "core/base/text.hpp"

namespace ep::io {
namespace {

using FileId = std::pair<dev_t, ino_t>;

std::optional<FileId> regular_file_at(const std::string& path, int standard_descriptor) {
  struct stat status{};
  const int result = path == "-" ? fstat(standard_descriptor, &status) : stat(path.c_str(), &status);
  if (result != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return FileId{status.st_dev, status.st_ino};
}

}  // namespace

void refuse_overlap(std::span<const std::string> inputs, std::span<const std::string> outputs) {
  if (std::count_if(outputs.begin(), outputs.end(), names_stdout) > 1) {
    throw UsageError{"two outputs are stdout; send one to a file, to >(command) or to /dev/stderr"};
  }
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const std::optional<FileId> output = regular_file_at(outputs[i], STDOUT_FILENO);
    if (!output) continue;
    const std::string name = outputs[i] == "-" ? "stdout" : printable(outputs[i]);
    for (const std::string& input : inputs) {
      if (regular_file_at(input, STDIN_FILENO) == output) {
        throw UsageError{
            fmt::format("{} is the same file as an input; writing to it would destroy it", name)};
      }
    }
    const bool is_opened_afresh = !names_stdout(outputs[i]) && !names_stderr(outputs[i]);
    if (is_opened_afresh && regular_file_at("-", STDERR_FILENO) == output) {
      throw UsageError{fmt::format("{} is the same file as stderr; to share it, write /dev/stderr", name)};
    }
    for (const std::string& other : outputs.first(i)) {
      if (regular_file_at(other, STDOUT_FILENO) == output) {
        throw UsageError{fmt::format("two outputs are the same file: {}", name)};
      }
    }
  }
}

}  // namespace ep::io
