#include "operators/backpressure/non_blocking_writer.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>

#include "connect/io/clock.hpp"
#include "core/base/size.hpp"

namespace ep::run {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kBlock = 64 * kKiB;
// Nothing signals that a FIFO has gained a reader, or that a pipe has room for more than a page.
constexpr Duration kShortestPause = 1ms;
constexpr Duration kLongestPause = 50ms;

short poll_output(int descriptor, short events, Duration timeout) {
  const auto millis = std::chrono::ceil<std::chrono::milliseconds>(std::min<Duration>(timeout, 1h));
  pollfd watched{.fd = descriptor, .events = events};
  poll(&watched, 1, static_cast<int>(millis.count()));
  return watched.revents;
}

// The longer a wait has lasted, the less often it looks.
void pause_to_retry(Duration waited, Duration left) {
  poll_output(-1, 0, std::min(left, std::clamp(waited / 8, kShortestPause, kLongestPause)));
}

// Linux counts a pipe's content in pages. Any two neighbours hold more than one page of data between them,
// apart from the first, which is being read.
std::size_t sure_room(std::size_t capacity, std::size_t unread) {
  static const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  return unread == 0 ? capacity : capacity - std::min(capacity, 2 * unread + 3 * page);
}

// One that the next reader can open too, unlike `>(command)` or a descriptor that the shell has opened.
bool is_named_fifo(const std::string& path) {
  const bool is_descriptor = path == "-" || path.starts_with("/dev/fd/") || path.starts_with("/dev/std") ||
                             path.starts_with("/proc/");
  struct stat status{};
  return !is_descriptor && stat(path.c_str(), &status) == 0 && S_ISFIFO(status.st_mode);
}

bool is_socket(int descriptor) {
  struct stat status{};
  return fstat(descriptor, &status) == 0 && S_ISSOCK(status.st_mode);
}

bool was_reset(int socket) {
  int error = 0;
  socklen_t size = sizeof error;
  return getsockopt(socket, SOL_SOCKET, SO_ERROR, &error, &size) == 0 && error == ECONNRESET;
}

// The same terminal, opened so that it does not block. If that cannot be done, `shared` itself.
io::File own_terminal(io::File shared) {
  unsigned number = 0;
  const bool is_master = ioctl(shared.descriptor(), TIOCGPTN, &number) == 0;  // Opening makes a new one.
  if (is_master) return shared;
  const std::string path = "/dev/fd/" + std::to_string(shared.descriptor());
  const int descriptor = open(path.c_str(), O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
  if (descriptor < 0) return shared;
  return {descriptor, shared.name()};
}

}  // namespace

NonBlockingWriter::NonBlockingWriter(std::string path) : path_(std::move(path)) {
  if (is_named_fifo(path_) && (reopen() || errno == ENXIO)) return;
  io::File file = io::File::prepare_output(path_);
  is_stdout_ = file.is_stdout();
  adopt(file.is_standard() && file.is_terminal() ? own_terminal(std::move(file)) : std::move(file));
}

void NonBlockingWriter::adopt(io::File file) {
  if (file.is_pipe()) {
    kind_ = Kind::kPipe;
  } else if (file.is_terminal()) {
    kind_ = Kind::kTerminal;
  } else {
    kind_ = is_socket(file.descriptor()) ? Kind::kSocket : Kind::kFile;
  }
  file_ = std::move(file);
}

bool NonBlockingWriter::reopen() {
  const int descriptor = open(path_.c_str(), O_WRONLY | O_APPEND | O_NONBLOCK | O_CLOEXEC);
  if (descriptor < 0) return false;
  adopt({descriptor, path_});
  is_blank_ = true;
  error_ = 0;
  return true;
}

void NonBlockingWriter::add(std::string_view line) {
  lines_.append(line);
  room_ -= std::min(room_, line.size());
  is_blank_ = false;
}

NonBlockingWriter::Status NonBlockingWriter::make_room(std::size_t size, Duration timeout) {
  const Status status = send(timeout);
  return status == Status::kReady ? wait_for_room(size, timeout) : status;
}

NonBlockingWriter::Status NonBlockingWriter::send(Duration timeout) {
  Status status = Status::kReady;
  while (status == Status::kReady && sent_ < lines_.size()) status = send_some(timeout);
  room_ = 0;
  if (status == Status::kReady && file_) forget_what_was_read();
  return status;
}

// A terminal may refuse a write although poll() says that it has room.
NonBlockingWriter::Status NonBlockingWriter::send_some(Duration timeout) {
  const ProcessingTime deadline = io::now() + timeout;
  while (true) {
    Status status = wait_for_room(1, deadline - io::now());
    if (status == Status::kReady) status = write_some();
    const Duration left = deadline - io::now();
    if (status != Status::kNoRoom || left <= 0s) return status;
    pause_to_retry(timeout - left, left);
  }
}

NonBlockingWriter::Status NonBlockingWriter::wait_for_room(std::size_t size, Duration timeout) {
  const ProcessingTime deadline = io::now() + timeout;
  while (true) {
    const Status status = measure_room(size);
    const Duration left = deadline - io::now();
    if (status != Status::kNoRoom || left <= 0s) return status;
    if (file_ && room_ == 0) {
      poll_output(file_->descriptor(), POLLOUT, left);
    } else {
      pause_to_retry(timeout - left, left);
    }
  }
}

NonBlockingWriter::Status NonBlockingWriter::measure_room(std::size_t size) {
  room_ = 0;
  if (!file_ && !reopen()) return error_ == 0 ? Status::kNoRoom : Status::kFailed;
  if (kind_ == Kind::kFile) {
    room_ = std::max(size, kBlock);
    return Status::kReady;
  }
  const short events = poll_output(file_->descriptor(), POLLOUT, 0s);
  if ((events & (POLLERR | POLLHUP | POLLNVAL)) != 0) {
    return fail(kind_ == Kind::kSocket && was_reset(file_->descriptor()) ? ECONNRESET : EPIPE);
  }
  if (unread() >= kBlock / 4 || size > kBlock / 4) file_->enlarge_pipe();
  if ((events & POLLOUT) == 0) return Status::kNoRoom;
  room_ = kind_ == Kind::kTerminal ? 1 : PIPE_BUF;
  if (kind_ != Kind::kPipe) return Status::kReady;
  const auto capacity =
      static_cast<std::size_t>(std::max(fcntl(file_->descriptor(), F_GETPIPE_SZ), PIPE_BUF));
  room_ = std::max(room_, std::min(sure_room(capacity, unread()), std::max(size, 4 * kBlock)));
  return room_ >= std::min(size, capacity) ? Status::kReady : Status::kNoRoom;
}

NonBlockingWriter::Status NonBlockingWriter::check_reader() {
  return is_working_pipe() && poll_output(file_->descriptor(), 0, 0s) != 0 ? fail(EPIPE) : Status::kReady;
}

std::size_t NonBlockingWriter::unread() const {
  int bytes = 0;
  if (kind_ != Kind::kPipe || !file_ || ioctl(file_->descriptor(), FIONREAD, &bytes) != 0) return 0;
  return static_cast<std::size_t>(bytes);
}

NonBlockingWriter::Status NonBlockingWriter::write_some() {
  std::string_view bytes = lines_.view().substr(sent_);
  if (kind_ == Kind::kPipe) bytes = bytes.substr(0, room_);
  const ssize_t count = kind_ == Kind::kSocket
                            ? ::send(file_->descriptor(), bytes.data(), bytes.size(), MSG_DONTWAIT)
                            : write(file_->descriptor(), bytes.data(), bytes.size());
  if (count < 0) return errno == EINTR || errno == EAGAIN ? Status::kNoRoom : fail(errno);
  sent_ += static_cast<std::size_t>(count);
  if (sent_ == lines_.size() || kind_ != Kind::kFile) {
    progress_ = true;
    error_ = 0;
  }
  return Status::kReady;
}

void NonBlockingWriter::forget_what_was_read() {
  if (kind_ == Kind::kPipe && sent_ < kBlock) return;
  const std::size_t done = line_start(sent_ - std::min(sent_, unread()));
  if (done < lines_.size() - done) return;  // Not yet worth moving the rest.
  lines_.drop_front(done);
  sent_ -= done;
}

std::size_t NonBlockingWriter::line_start(std::size_t offset) const {
  return lines_.view().substr(0, offset).rfind('\n') + 1;
}

NonBlockingWriter::Status NonBlockingWriter::fail(int error) {
  if (error_ != ECONNRESET) error_ = error;  // The kernel tells of a reset only once.
  return Status::kFailed;
}

std::string NonBlockingWriter::take_back() {
  const std::size_t received = line_start(sent_ - std::min(sent_, unread()));
  if (file_ && file_->is_regular() && received < sent_) {
    file_->truncate(file_->position() - (sent_ - received));
  }
  if (kind_ == Kind::kFile && (!file_->is_regular() || file_->size() == 0)) is_blank_ = true;
  // Closing discards what is in the FIFO, which its next reader must not get as well.
  if (is_named_fifo(path_)) file_.reset();
  std::string lines{lines_.view().substr(received)};
  lines_.clear();
  sent_ = room_ = 0;
  return lines;
}

}  // namespace ep::run
