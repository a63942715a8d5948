#include "connect/io/neighbours.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/magic.h>
#include <sys/file.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>
#include <thread>
#include <utility>

#include "connect/io/clock.hpp"
#include "connect/io/pipe_note.hpp"
#include "connect/io/signals.hpp"
#include "core/base/text.hpp"

namespace ep::io {
namespace {

struct Program {
  std::string folder;  // In /proc.
  FileIds files_read;
  FileIds pipes_read;
  std::map<std::string, std::string> pipes_written;  // A path to each, by its id.
};

// The permissions of a link in /proc/PID/fd say how the descriptor was opened. A pipe on stderr carries no
// data of the pipeline.
Program inspect_program(const std::string& folder) {
  Program program{folder};
  for (const std::string& path : list_folder(folder + "/fd")) {
    struct stat link{};
    struct stat target{};
    if (path.ends_with("/2") || lstat(path.c_str(), &link) != 0 || stat(path.c_str(), &target) != 0) continue;
    const bool writes = (link.st_mode & S_IWUSR) != 0;
    if (S_ISFIFO(target.st_mode) && !writes) program.pipes_read.insert(id_of(target));
    if (S_ISFIFO(target.st_mode) && writes) program.pipes_written.emplace(id_of(target), path);
    if (S_ISREG(target.st_mode) && !writes) program.files_read.insert(id_of(target));
  }
  return program;
}

std::string folder_of(pid_t pid) { return fmt::format("/proc/{}", pid); }
std::string parent_folder() { return folder_of(getppid()); }

std::vector<pid_t> all_processes() {
  std::vector<pid_t> pids;
  for (const std::string& folder : list_folder("/proc")) {
    if (const auto pid = parse_integer(folder.substr(folder.rfind('/') + 1)))
      pids.push_back(static_cast<pid_t>(*pid));
  }
  return pids;
}

// A shell starts all of a pipeline in one session, which saves looking at every process of the machine.
std::vector<Program> programs_in_session() {
  std::vector<Program> programs;
  const pid_t session = getsid(0);
  for (const pid_t pid : all_processes()) {
    if (getsid(pid) == session) programs.push_back(inspect_program(folder_of(pid)));
  }
  return programs;
}

// Follows no link, since a stranger's files may lie on a server that does not answer.
bool reads_pipe(pid_t pid, const std::string& link_text) {
  return std::ranges::any_of(list_folder(folder_of(pid) + "/fd"), [&](const std::string& path) {
    std::error_code gone;
    struct stat link{};
    return std::filesystem::read_symlink(path, gone) == link_text && lstat(path.c_str(), &link) == 0 &&
           (link.st_mode & S_IRUSR) != 0;
  });
}

struct Activity {
  bool is_tool = false;
  bool is_tee = false;
  bool is_running = false;
  bool is_exiting = false;
  std::string parent;      // Its folder in /proc.
  std::int64_t ticks = 0;  // Of processor time, a hundred to the second.
};

// See /proc/PID/stat in proc(5). The name is in parentheses, and may hold any character.
Activity activity_of(const Program& program) {
  std::string line;
  std::getline(std::ifstream{program.folder + "/stat"}, line);
  std::istringstream fields{line.substr(line.rfind(')') + 1)};
  char state = 'Z';
  pid_t parent = 0;
  std::int64_t skipped = 0;
  std::int64_t flags = 0;
  std::int64_t user = 0;
  std::int64_t system = 0;
  fields >> state >> parent;
  for (int field = 5; field <= 8; ++field) fields >> skipped;
  fields >> flags;
  for (int field = 10; field <= 13; ++field) fields >> skipped;
  fields >> user >> system;
  constexpr std::int64_t kExiting = 4;  // PF_EXITING
  return {.is_tool = line.find(" (ep-") != std::string::npos,
          .is_tee = line.find(" (tee)") != std::string::npos,
          .is_running = state == 'R' || state == 'D',
          .is_exiting = (flags & kExiting) != 0 && state != 'Z',
          .parent = folder_of(parent),
          .ticks = user + system};
}

// A process that exits shows no open files some time before they are closed, so it may read any pipe.
bool may_hide_a_pipe(const Program& program) {
  return program.pipes_read.empty() && activity_of(program).is_exiting;
}

// Our own handle on a pipe, so that its locks can be tested. A FIFO without a reader cannot be opened.
File reopen_pipe(const std::string& path) {
  const std::string own = names_stdout(path) ? fmt::format("/dev/fd/{}", standard_streams().output) : path;
  return {open(own.c_str(), O_WRONLY | O_NONBLOCK | O_CLOEXEC), path};
}

bool was_sent_start(const std::string& pipe) {
  const std::optional<PipeNote> note = find_note(pipe);
  return note && note->has_start;
}

// See set_awaiting_start().
bool awaits_start(const File& pipe) {
  const bool is_locked = pipe.is_pipe() && flock(pipe.descriptor(), LOCK_EX | LOCK_NB) != 0;
  flock(pipe.descriptor(), LOCK_UN);
  return is_locked;
}

// The pipes on which a program may pass a stream on. It may have others for its own use.
std::vector<std::string> branches_of(const Program& program, bool is_tool) {
  std::vector<std::string> paths;
  for (const auto& [id, path] : program.pipes_written) {
    if (is_tool ? was_sent_start(id) : !program.pipes_read.contains(id)) paths.push_back(path);
  }
  return paths;
}

class DownstreamWalk {
 public:
  enum class Reach { kStdout, kAllBranches };

  DownstreamWalk(std::span<const std::string> paths, Reach reach) : paths_(paths), reach_(reach) {}

  Downstream wait_until_settled() {
    const ProcessingTime began = now();
    while (!look()) {
      const Duration waited = now() - began;
      if (found_.is_broken || stop_requested() || waited > std::chrono::seconds{15}) break;
      if (!is_settled_) std::this_thread::sleep_for(std::chrono::nanoseconds{waited / 4});
    }
    return found_;
  }

 private:
  // What is known of a pipe from the way to it.
  struct Way {
    bool is_from_tool = true;
    bool has_copy_of_start = false;  // From tee. Any other program may hold `start` back.
    bool is_branch = false;
  };

  // Returns whether this look and the last found the same programs, none of them still starting. One look is
  // not enough, because a process may start or wake another while /proc is being read.
  bool look() {
    found_ = {};
    programs_ = programs_in_session();
    const bool was_settled = std::exchange(is_settled_, std::ranges::none_of(programs_, may_hide_a_pipe));
    visited_.clear();
    const std::set<std::string> earlier = std::exchange(watched_, {});
    for (const std::string& path : paths_) {
      follow(path, {.is_branch = reach_ == Reach::kAllBranches && paths_.size() > 1});
      if (pipe_id(path, standard_streams().output))
        found_.is_broken |= has_lost_its_reader(reopen_pipe(path).descriptor());
    }
    return is_settled_ && was_settled && watched_ == earlier;
  }

  void follow(const std::string& path, Way way) {
    const std::optional<std::string> id = pipe_id(path, standard_streams().output);
    if (!id || !visited_.insert(*id).second) return;
    const File pipe = reopen_pipe(path);
    // A tool that needs its stdout notices this by itself, and exits.
    if (!way.is_from_tool) found_.is_broken |= has_lost_its_reader(pipe.descriptor());
    const bool has_start = way.has_copy_of_start || was_sent_start(*id);
    if (has_start && awaits_start(pipe)) is_settled_ = false;
    for (const Program& reader : programs_) {
      if (!reader.pipes_read.contains(*id)) continue;
      const Activity activity = activity_of(reader);
      watch(reader, activity);
      if (activity.is_tool && !way.is_from_tool) found_.pipes_into_tools.insert(*id);
      // Our parent has the pipe if it has yet to start the reader, or collects the output itself.
      if (reader.folder == parent_folder()) continue;
      if (!activity.is_tool) watch_children(reader);
      // A branch that has yet to read may be a script that will start a tool.
      if (way.is_branch && reader_of_pipe(pipe.descriptor()) == PipeReader::kUnknown) is_settled_ = false;
      if (reach_ == Reach::kStdout) {
        follow_stdout(reader, activity);
        continue;
      }
      const std::vector<std::string> branches = branches_of(reader, activity.is_tool);
      const Way next{activity.is_tool, has_start && activity.is_tee, way.is_branch || branches.size() > 1};
      for (const std::string& branch : branches) follow(branch, next);
    }
  }

  void follow_stdout(const Program& program, const Activity& activity) {
    const std::string output = program.folder + "/fd/1";
    if (const auto status = status_of(output, -1); status && S_ISREG(status->st_mode) && !activity.is_tool) {
      found_.files_written.push_back(output);
    }
    follow(output, {.is_from_tool = activity.is_tool});
  }

  // A program that has started sleeps, since it has been given nothing to do. One that keeps running is busy
  // with something else. Counting its processor time makes that independent of the machine's load.
  void watch(const Program& program, const Activity& activity) {
    constexpr std::int64_t kMostTicks = 20;
    const std::int64_t first = first_ticks_.try_emplace(program.folder, activity.ticks).first->second;
    if (activity.is_running && activity.ticks - first < kMostTicks) is_settled_ = false;
    watched_.insert(program.folder);
  }

  // A wrapper such as timeout sleeps on while its command exits, which has by then closed the pipe.
  void watch_children(const Program& parent) {
    for (const Program& program : programs_) {
      if (!program.pipes_read.empty()) continue;
      const Activity activity = activity_of(program);
      if (activity.parent == parent.folder) watch(program, activity);
    }
  }

  std::span<const std::string> paths_;
  Reach reach_;
  std::map<std::string, std::int64_t> first_ticks_;

  std::vector<Program> programs_;
  std::set<std::string> visited_;
  std::set<std::string> watched_;
  Downstream found_;
  bool is_settled_ = false;
};

}  // namespace

FileIds files_read_upstream(std::set<std::string> pipes) {
  if (pipes.empty()) return {};
  std::vector<Program> programs = programs_in_session();
  std::erase_if(programs, [](const Program& program) { return program.folder == parent_folder(); });
  FileIds files;
  while (true) {
    const auto writer = std::ranges::find_if(programs, [&](const Program& program) {
      return std::ranges::any_of(pipes,
                                 [&](const std::string& id) { return program.pipes_written.contains(id); });
    });
    if (writer == programs.end()) return files;
    files.merge(writer->files_read);
    pipes.merge(writer->pipes_read);
    programs.erase(writer);
  }
}

Downstream await_downstream(std::span<const std::string> paths) {
  return DownstreamWalk{paths, DownstreamWalk::Reach::kStdout}.wait_until_settled();
}

void await_branches(std::span<const std::string> paths) {
  DownstreamWalk{paths, DownstreamWalk::Reach::kAllBranches}.wait_until_settled();
}

bool are_read_by_tools(std::span<const std::string> paths) {
  return std::ranges::all_of(paths,
                             [](const std::string& path) { return reopen_pipe(path).is_locked_elsewhere(); });
}

bool is_private_to_a_tool(const File& pipe) {
  struct stat status{};
  struct statfs system{};
  if (fstat(pipe.descriptor(), &status) != 0 || fstatfs(pipe.descriptor(), &system) != 0) return false;
  if (system.f_type != PIPEFS_MAGIC || !pipe.is_locked_elsewhere()) return false;
  const std::string link_text = fmt::format("pipe:[{}]", status.st_ino);
  std::vector<pid_t> readers = all_processes();
  std::erase_if(readers, [&](pid_t pid) { return !reads_pipe(pid, link_text); });
  return readers.size() == 1 && activity_of({folder_of(readers.front())}).is_tool;
}

void set_awaiting_start(int descriptor, bool is_awaiting) {
  flock(descriptor, is_awaiting ? LOCK_SH : LOCK_UN);
}

}  // namespace ep::io
