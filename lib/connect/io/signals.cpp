#include "connect/io/signals.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdint>
#include <cstring>
#include <ctime>
#include <string_view>

#include "core/base/error.hpp"

namespace ep::io {
namespace {

// timeout(1) signals its child and then the whole group. That is one request, not two.
constexpr std::int64_t kEchoMillis = 20;

std::atomic<int> first_signal{0};
std::atomic<std::int64_t> first_signal_millis{0};
std::array<int, 2> wake_pipe{-1, -1};

constexpr int kMostStalledSeconds = 5;
std::atomic<std::uint64_t> writes_begun{0};
std::atomic<std::uint64_t> writes_ended{0};

std::int64_t monotonic_millis() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000 + time.tv_nsec / 1'000'000;
}

void die_of(int signal) {
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

// Runs once a second after a stop. It also makes a long write return what it has written so far.
void on_alarm(int /*signal*/) {
  static std::uint64_t ended_before = 0;
  static int stalled_seconds = 0;
  const std::uint64_t ended = writes_ended;
  stalled_seconds = writes_begun > ended && ended == ended_before ? stalled_seconds + 1 : 0;
  ended_before = ended;
  alarm(1);
  if (stalled_seconds < kMostStalledSeconds) return;
  constexpr std::string_view kMessage = ": stopped with output unwritten, since nothing has read it for 5s\n";
  // Stderr may be the very pipe that is stalled.
  if (pollfd errors{.fd = STDERR_FILENO, .events = POLLOUT}; poll(&errors, 1, 0) > 0) {
    const std::array<iovec, 2> line{
        {{program_invocation_short_name, std::strlen(program_invocation_short_name)},
         {const_cast<char*>(kMessage.data()), kMessage.size()}}};
    [[maybe_unused]] const ssize_t written = writev(STDERR_FILENO, line.data(), line.size());
  }
  die_of(first_signal);
}

void on_signal(int signal) {
  const int saved_errno = errno;
  if (first_signal == 0) {
    first_signal_millis = monotonic_millis();
    first_signal = signal;
    alarm(1);
    [[maybe_unused]] const ssize_t written = write(wake_pipe[1], "", 1);
  } else if (monotonic_millis() - first_signal_millis > kEchoMillis) {
    die_of(signal);
  }
  errno = saved_errno;
}

}  // namespace

void catch_stop_signals() {
  if (pipe2(wake_pipe.data(), O_CLOEXEC | O_NONBLOCK) != 0) throw_system_failure("cannot create a pipe");
  struct sigaction action{};
  action.sa_handler = on_signal;
  action.sa_flags = SA_RESTART;
  sigfillset(&action.sa_mask);
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  action.sa_handler = on_alarm;
  sigaction(SIGALRM, &action, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

bool stop_requested() { return first_signal != 0; }

int stop_descriptor() { return wake_pipe[0]; }

bool is_stopped_within(std::chrono::milliseconds pause) {
  pollfd stop{.fd = stop_descriptor(), .events = POLLIN};
  poll(&stop, 1, static_cast<int>(std::min<std::int64_t>(pause.count(), INT32_MAX)));
  return stop_requested();
}

BlockingWrite::BlockingWrite() { ++writes_begun; }

BlockingWrite::~BlockingWrite() { ++writes_ended; }

void die_if_stopped() {
  if (stop_requested()) die_of(first_signal);
}

}  // namespace ep::io
