#include "connect/actions/command.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <cerrno>

#include "connect/io/file.hpp"
#include "connect/io/shell.hpp"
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

// Returns the status as waitpid() gives it.
int run(const std::string& script, std::string_view event) {
  const io::File input = as_input(event);
  const pid_t child = io::spawn_shell(script, input.descriptor(), io::standard_streams().output);
  int status = 0;
  while (waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) throw_system_failure("cannot wait for the command");
  }
  return status;
}

}  // namespace

// A syntax error has the status 2, as the failures of many programs have. With -n the shell only reads.
void Command::recover(StateReader* /*saved*/) {
  const int status = run("set -n\n" + script_, "");
  if (WIFEXITED(status) && status != 0)
    throw UsageError{"--exec: the shell finds a syntax error in the command"};
}

void Command::write(const Event& event) {
  const bool was_stopped = io::stop_requested();
  int status = run(script_, event.object);
  // Ctrl-C reaches the command too, and that is no fault of the event.
  if (status != 0 && !was_stopped && io::stop_requested()) status = run(script_, event.object);
  if (status == 0) {
    has_succeeded_ = true;
    return;
  }
  if (io::has_lost_its_reader(io::standard_streams().output)) throw io::StdoutClosed{};
  if (WIFSIGNALED(status)) throw RecordError{fmt::format("the command died of signal {}", WTERMSIG(status))};
  const int code = WEXITSTATUS(status);
  // A misspelt command would otherwise discard the whole stream.
  if (!has_succeeded_ && (code == kNotExecutable || code == kNotFound)) {
    throw Failure{fmt::format("--exec: the shell cannot run the command (status {})", code)};
  }
  throw RecordError{fmt::format("the command failed with status {}", code)};
}

}  // namespace ep::actions
