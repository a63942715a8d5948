#include "connect/actions/command.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "connect/io/file.hpp"
#include "connect/io/shell.hpp"
#include "connect/io/signals.hpp"
#include "core/base/error.hpp"

namespace ep::actions {
namespace {

using namespace std::chrono_literals;

// How a shell says that a program cannot be executed, cannot be found, or has died of a signal.
constexpr int kNotExecutable = 126;
constexpr int kNotFound = 127;
constexpr int kSignalled = 128;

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

bool is_interrupted(int status) {
  const int signal = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status) - kSignalled;
  return signal == SIGINT || signal == SIGTERM;
}

bool exits_within(pid_t child, std::chrono::milliseconds time) {
  const auto descriptor = static_cast<int>(syscall(SYS_pidfd_open, child, 0));
  if (descriptor < 0) return true;
  const io::File process{descriptor, "the command"};
  pollfd exit{.fd = descriptor, .events = POLLIN};
  return poll(&exit, 1, static_cast<int>(time.count())) != 0;
}

}  // namespace

// Returns the status as waitpid() gives it.
int Command::run(const std::string& script, std::string_view event) const {
  constexpr std::chrono::seconds kLong{10};
  const io::File input = as_input(event);
  const pid_t child = io::spawn_shell(script, input.descriptor(), io::standard_streams().output);
  if (!exits_within(child, kLong))
    warn(fmt::format("the command has run for {}, and later events wait for it; timeout(1) can limit it",
                     format_duration(kLong)));
  int status = 0;
  while (waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) throw_system_failure("cannot wait for the command");
  }
  return status;
}

// A syntax error has the status 2, as the failures of many programs have. With -n the shell only reads.
void Command::recover(StateReader* saved) {
  Action::recover(saved);
  const int status = run("set -n\n" + script_, "");
  if (WIFEXITED(status) && status != 0)
    throw UsageError{"--exec: the shell finds a syntax error in the command"};
}

void Command::deliver(std::string_view event, const std::string& /*idempotency_key*/) {
  const bool was_stopped = io::stop_requested();
  int status = run(script_, event);
  // Ctrl-C reaches the command too, and that is no fault of the event. It may get there first.
  if (status != 0 && !was_stopped && io::is_stopped_within(is_interrupted(status) ? 500ms : 0ms)) {
    if (will_resume()) throw Failure{"the command was interrupted; the next run will run it again"};
    warn("the command was interrupted, and runs again so that its event is not lost");
    status = run(script_, event);
  }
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
