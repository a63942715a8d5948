#include "run/outlet.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>

#include "base/size.hpp"
#include "io/clock.hpp"

namespace ep::run {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kBlock = 64 * kKiB;
// Nothing signals that a FIFO has gained a reader, or that a pipe has room for more than a page.
constexpr Duration kRetry = 1ms;

short poll_output(int descriptor, short events, Duration timeout) {
  const auto millis = std::chrono::ceil<std::chrono::milliseconds>(std::min<Duration>(timeout, 1h));
  pollfd watched{.fd = descriptor, .events = events};
  poll(&watched, 1, static_cast<int>(millis.count()));
  return watched.revents;
}

// Linux counts a pipe's content in pages. Any two neighbours hold more than one page of data between them,
// apart from the first, which is being read.
std::size_t sure_room(std::size_t capacity, std::size_t unread) {
  static const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  return unread == 0 ? capacity : capacity - std::min(capacity, 2 * unread + 3 * page);
}

bool is_named_fifo(const std::string& path) {
  struct stat status{};
  return path != "-" && !path.starts_with("/dev/") && stat(path.c_str(), &status) == 0 &&
         S_ISFIFO(status.st_mode);
}

}  // namespace

Outlet::Outlet(std::string path) : path_(std::move(path)) {
  if (is_named_fifo(path_) && (reopen() || errno == ENXIO)) return;
  adopt(io::File::open_output(path_));
}

void Outlet::adopt(io::File file) {
  struct stat status{};
  const bool is_socket = fstat(file.descriptor(), &status) == 0 && S_ISSOCK(status.st_mode);
  kind_ = file.is_pipe()       ? Kind::kPipe
          : file.is_terminal() ? Kind::kTerminal
          : is_socket          ? Kind::kSocket
                               : Kind::kFile;
  file_ = std::move(file);
}

bool Outlet::reopen() {
  const int descriptor = open(path_.c_str(), O_WRONLY | O_APPEND | O_NONBLOCK | O_CLOEXEC);
  if (descriptor < 0) return false;
  adopt({descriptor, path_});
  is_blank_ = true;
  error_ = 0;
  return true;
}

void Outlet::add(std::string_view line) {
  lines_.append(line);
  room_ -= std::min(room_, line.size());
  is_blank_ = false;
}

Outlet::Status Outlet::make_room(std::size_t size, Duration patience) {
  const Status status = send(patience);
  return status == Status::kReady ? wait_for_room(size, patience) : status;
}

Outlet::Status Outlet::send(Duration patience) {
  Status status = Status::kReady;
  while (status == Status::kReady && sent_ < lines_.size()) {
    status = wait_for_room(1, patience);
    if (status == Status::kReady) status = write_some();
  }
  room_ = 0;
  if (status == Status::kReady && file_) forget_what_was_read();
  return status;
}

Outlet::Status Outlet::wait_for_room(std::size_t size, Duration patience) {
  const ProcessingTime deadline = io::now() + patience;
  while (true) {
    const Status status = measure_room(size);
    const Duration left = deadline - io::now();
    if (status != Status::kNoRoom || left <= 0s) return status;
    if (file_ && room_ == 0) {
      poll_output(file_->descriptor(), POLLOUT, left);
    } else {
      poll_output(-1, 0, std::min(left, kRetry));
    }
  }
}

Outlet::Status Outlet::measure_room(std::size_t size) {
  room_ = 0;
  if (!file_ && !reopen()) return error_ == 0 ? Status::kNoRoom : Status::kFailed;
  if (kind_ == Kind::kFile) {
    room_ = std::max(size, kBlock);
    return Status::kReady;
  }
  const short events = poll_output(file_->descriptor(), POLLOUT, 0s);
  if ((events & (POLLERR | POLLHUP | POLLNVAL)) != 0) return fail(EPIPE);
  if ((events & POLLOUT) == 0) return Status::kNoRoom;
  room_ = PIPE_BUF;
  if (kind_ != Kind::kPipe) return Status::kReady;
  const auto capacity =
      static_cast<std::size_t>(std::max(fcntl(file_->descriptor(), F_GETPIPE_SZ), PIPE_BUF));
  room_ = std::max(room_, std::min(sure_room(capacity, unread()), std::max(size, 4 * kBlock)));
  return room_ >= std::min(size, capacity) ? Status::kReady : Status::kNoRoom;
}

std::size_t Outlet::unread() const {
  int bytes = 0;
  if (kind_ != Kind::kPipe || !file_ || ioctl(file_->descriptor(), FIONREAD, &bytes) != 0) return 0;
  return static_cast<std::size_t>(bytes);
}

Outlet::Status Outlet::write_some() {
  const std::size_t size = lines_.size() - sent_;
  const ssize_t count =
      write(file_->descriptor(), lines_.data() + sent_, kind_ == Kind::kFile ? size : std::min(size, room_));
  if (count < 0) return errno == EINTR || errno == EAGAIN ? Status::kReady : fail(errno);
  sent_ += static_cast<std::size_t>(count);
  if (sent_ == lines_.size() || kind_ != Kind::kFile) {
    progress_ = true;
    error_ = 0;
  }
  return Status::kReady;
}

void Outlet::forget_what_was_read() {
  if (kind_ == Kind::kPipe && sent_ < kBlock) return;
  const std::size_t done = line_start(sent_ - std::min(sent_, unread()));
  if (done < lines_.size() - done) return;  // Not yet worth moving the rest.
  lines_.drop_front(done);
  sent_ -= done;
}

std::size_t Outlet::line_start(std::size_t offset) const {
  return lines_.view().substr(0, offset).rfind('\n') + 1;
}

Outlet::Status Outlet::fail(int error) {
  error_ = error;
  return Status::kFailed;
}

std::string Outlet::take_back() {
  const std::size_t received = line_start(sent_ - std::min(sent_, unread()));
  if (file_ && file_->is_regular() && received < sent_)
    file_->truncate(file_->position() - (sent_ - received));
  if (kind_ == Kind::kFile && (!file_->is_regular() || file_->size() == 0)) is_blank_ = true;
  // Closing discards what is in the FIFO, which its next reader must not get as well.
  if (is_named_fifo(path_)) file_.reset();
  std::string lines{lines_.view().substr(received)};
  lines_.clear();
  sent_ = room_ = 0;
  return lines;
}

}  // namespace ep::run
