#include "connect/io/upstream_programs.hpp"

#include <unistd.h>

#include <algorithm>
#include <vector>

#include "connect/io/file.hpp"
#include "core/base/text.hpp"

namespace ep::io {
namespace {

struct Program {
  FileIds files_read;
  FileIds pipes_read;
  FileIds pipes_written;
};

// The permissions of a link in /proc/PID/fd say how the descriptor was opened. A pipe on stderr carries no
// data of the pipeline.
Program inspect_program(const std::string& folder) {
  Program program;
  for (const std::string& path : list_folder(folder + "/fd")) {
    struct stat link{};
    struct stat target{};
    if (path.ends_with("/2") || lstat(path.c_str(), &link) != 0 || stat(path.c_str(), &target) != 0) continue;
    const bool writes = (link.st_mode & S_IWUSR) != 0;
    if (S_ISFIFO(target.st_mode)) (writes ? program.pipes_written : program.pipes_read).insert(id_of(target));
    if (S_ISREG(target.st_mode) && !writes) program.files_read.insert(id_of(target));
  }
  return program;
}

// A shell starts all of a pipeline in one session, which saves looking at every process of the machine.
std::vector<Program> programs_in_session() {
  std::vector<Program> programs;
  const pid_t session = getsid(0);
  for (const std::string& folder : list_folder("/proc")) {
    const auto pid = static_cast<pid_t>(parse_integer(folder.substr(folder.rfind('/') + 1)).value_or(0));
    if (pid == 0 || pid == getppid() || getsid(pid) != session) continue;
    programs.push_back(inspect_program(folder));
  }
  return programs;
}

}  // namespace

FileIds files_read_upstream(std::set<std::string> pipes) {
  if (pipes.empty()) return {};
  std::vector<Program> programs = programs_in_session();
  FileIds files;
  while (true) {
    const auto writer = std::ranges::find_if(
        programs, [&](const Program& program) { return intersect(program.pipes_written, pipes); });
    if (writer == programs.end()) return files;
    files.merge(writer->files_read);
    pipes.merge(writer->pipes_read);
    programs.erase(writer);
  }
}

}  // namespace ep::io
