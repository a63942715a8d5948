#include "connect/actions/command.hpp"

#include <fmt/format.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <vector>

#include "connect/io/file.hpp"
#include "connect/io/signals.hpp"
#include "core/base/error.hpp"

namespace ep::actions {
namespace {

// How a shell says that a program cannot be executed, or cannot be found.
constexpr int kNotExecutable = 126;
constexpr int kNotFound = 127;

// A file in memory rather than a pipe, so that a command may read as little of it as it likes.
io::File as_input(std::string_view event) {
  const int descriptor = memfd_create("event", MFD_CLOEXEC);
  if (descriptor < 0) throw_system_failure("cannot pass an event to the command");
  io::File input{descriptor, "the command's input"};
  input.write(event);
  input.write("\n");
  input.seek(0);
  return input;
}

// A pipeline inside the command must not take this one's checkpoint directory for its own.
std::vector<char*> child_environment() {
  std::vector<char*> variables;
  for (char** variable = environ; *variable != nullptr; ++variable) {
    if (!std::string_view{*variable}.starts_with("EP_CHECKPOINT=")) variables.push_back(*variable);
  }
  variables.push_back(nullptr);
  return variables;
}

pid_t spawn_shell(std::string& script, const io::File& input) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input.descriptor(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, io::standard_streams().output, STDOUT_FILENO);
  sigset_t ignored_here;
  sigemptyset(&ignored_here);
  sigaddset(&ignored_here, SIGPIPE);
  sigaddset(&ignored_here, SIGXFSZ);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigdefault(&attributes, &ignored_here);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);

  std::string name = "sh";
  std::string flag = "-c";
  const std::array<char*, 4> arguments{name.data(), flag.data(), script.data(), nullptr};
  pid_t child = 0;
  const int error =
      posix_spawn(&child, "/bin/sh", &actions, &attributes, arguments.data(), child_environment().data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  errno = error;
  if (error != 0) throw_system_failure("cannot run /bin/sh");
  return child;
}

}  // namespace

int Command::run(std::string_view event) {
  const pid_t child = spawn_shell(script_, as_input(event));
  int status = 0;
  while (waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) throw_system_failure("cannot wait for the command");
  }
  return status;
}

void Command::write(const Event& event) {
  const bool was_stopped = io::stop_requested();
  int status = run(event.object);
  // Ctrl-C reaches the command too, and that is no fault of the event.
  if (status != 0 && !was_stopped && io::stop_requested()) status = run(event.object);
  if (status == 0) {
    has_succeeded_ = true;
    return;
  }
  if (WIFSIGNALED(status)) throw RecordError{fmt::format("the command died of signal {}", WTERMSIG(status))};
  const int code = WEXITSTATUS(status);
  // A misspelt command would otherwise discard the whole stream.
  if (!has_succeeded_ && (code == kNotExecutable || code == kNotFound)) {
    throw Failure{fmt::format("--exec: the shell cannot run the command (status {})", code)};
  }
  throw RecordError{fmt::format("the command failed with status {}", code)};
}

}  // namespace ep::actions
