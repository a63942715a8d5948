#include "connect/io/file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/magic.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <utility>

#include "connect/io/pipe_loan.hpp"
#include "connect/io/signals.hpp"
#include "core/base/error.hpp"
#include "core/base/size.hpp"
#include "core/base/text.hpp"

namespace ep::io {
namespace {

// Sixteen times the default, and the most that Linux grants to everyone. Tools then wake each other less.
constexpr int kPipeSize = kMiB;

[[noreturn]] void fail(std::string_view action, const std::string& name) {
  const int cause = errno;
  const std::string what = fmt::format("cannot {} {}", action, printable(name));
  errno = cause;
  throw_system_failure(what);
}

// Whether a call that failed should be made again. Waits if the descriptor does not block by itself.
bool can_retry(int descriptor, short readiness) {
  if (errno != EAGAIN) return errno == EINTR;
  pollfd waited{.fd = descriptor, .events = readiness};
  poll(&waited, 1, -1);
  return true;
}

// A file of /proc or /sys passes for a regular one, but its size means nothing.
bool is_made_on_reading(const struct statfs& system) {
  return system.f_type == PROC_SUPER_MAGIC || system.f_type == SYSFS_MAGIC;
}

}  // namespace

bool names_stdout(const std::string& path) {
  return path == "-" || path == "/dev/stdout" || path == "/dev/fd/1";
}

bool names_stderr(const std::string& path) { return path == "/dev/stderr" || path == "/dev/fd/2"; }

bool can_be_read_only_once(const std::string& path) {
  struct stat status{};
  struct statfs system{};
  const bool is_known = path == "-" ? fstat(STDIN_FILENO, &status) == 0 && fstatfs(STDIN_FILENO, &system) == 0
                                    : stat(path.c_str(), &status) == 0 && statfs(path.c_str(), &system) == 0;
  return is_known && !S_ISDIR(status.st_mode) && (!S_ISREG(status.st_mode) || is_made_on_reading(system));
}

File File::open_input(const std::string& path) {
  const int descriptor = path == "-" ? STDIN_FILENO : open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (descriptor < 0) fail("open", path);
  File file{descriptor, path == "-" ? "stdin" : path};
  if (file.is_pipe()) promise_to_copy(descriptor);
  return file;
}

File File::open_output(const std::string& path) {
  if (names_stdout(path)) return {STDOUT_FILENO, "stdout"};
  if (names_stderr(path)) return {STDERR_FILENO, "stderr"};
  if (std::optional<File> fifo = open_fifo(path, Duration::max())) return std::move(*fifo);
  const int descriptor = open(path.c_str(), O_WRONLY | O_CREAT | O_NONBLOCK | O_CLOEXEC, 0666);
  if (descriptor < 0) fail("write to", path);
  return {descriptor, path};
}

// Tries again and again, because a blocking open would outlast Ctrl-C.
std::optional<File> File::open_fifo(const std::string& path, Duration patience) {
  constexpr std::chrono::milliseconds kRetry{5};
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || !S_ISFIFO(status.st_mode)) return std::nullopt;
  for (; patience >= Duration::zero(); patience -= kRetry) {
    const int descriptor = open(path.c_str(), O_WRONLY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor >= 0) return File{descriptor, path};
    if (errno != ENXIO) fail("write to", path);
    die_if_stopped();
    poll(nullptr, 0, kRetry.count());
  }
  return std::nullopt;
}

File::File(int descriptor, std::string name) : descriptor_(descriptor), name_(std::move(name)) {
  struct stat status{};
  if (fstat(descriptor_, &status) != 0) return;
  struct statfs system{};
  if (S_ISREG(status.st_mode) && (fstatfs(descriptor_, &system) != 0 || !is_made_on_reading(system))) {
    type_ = Type::kRegular;
  }
  if (S_ISDIR(status.st_mode)) type_ = Type::kDirectory;
  if (S_ISFIFO(status.st_mode)) {
    type_ = Type::kPipe;
    fcntl(descriptor_, F_SETPIPE_SZ, kPipeSize);
  }
}

File::File(File&& other) noexcept
    : descriptor_(std::exchange(other.descriptor_, -1)), name_(std::move(other.name_)), type_(other.type_) {}

File& File::operator=(File&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  std::swap(name_, other.name_);
  std::swap(type_, other.type_);
  return *this;
}

File::~File() {
  if (descriptor_ > STDERR_FILENO) ::close(descriptor_);
}

std::size_t File::read(std::span<char> into) {
  while (true) {
    const ssize_t count = ::read(descriptor_, into.data(), into.size());
    if (count >= 0) return static_cast<std::size_t>(count);
    if (!can_retry(descriptor_, POLLIN)) fail("read", name_);
  }
}

std::size_t File::read_at(std::uint64_t offset, std::span<char> into) const {
  std::size_t filled = 0;
  while (filled < into.size()) {
    const ssize_t count =
        pread(descriptor_, into.data() + filled, into.size() - filled, static_cast<off_t>(offset + filled));
    if (count == 0) break;
    if (count < 0 && errno != EINTR) fail("read", name_);
    if (count > 0) filled += static_cast<std::size_t>(count);
  }
  return filled;
}

void File::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor_, bytes.data(), bytes.size());
    if (count >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(count));
    } else if (errno == EPIPE && descriptor_ == STDOUT_FILENO) {
      throw StdoutClosed{};
    } else if (!can_retry(descriptor_, POLLOUT)) {
      fail("write to", name_);
    }
  }
}

std::uint64_t File::size() const {
  struct stat status{};
  if (fstat(descriptor_, &status) != 0) fail("examine", name_);
  return static_cast<std::uint64_t>(status.st_size);
}

std::uint64_t File::position() const {
  const off_t offset = lseek(descriptor_, 0, SEEK_CUR);
  if (offset < 0) fail("seek in", name_);
  return static_cast<std::uint64_t>(offset);
}

void File::seek(std::uint64_t offset) {
  if (lseek(descriptor_, static_cast<off_t>(offset), SEEK_SET) < 0) fail("seek in", name_);
}

void File::truncate(std::uint64_t size) {
  if (ftruncate(descriptor_, static_cast<off_t>(size)) != 0) fail("truncate", name_);
  seek(size);
}

void File::sync() {
  if (fsync(descriptor_) != 0) fail("write to", name_);
}

void File::append_only() {
  if (fcntl(descriptor_, F_SETFL, fcntl(descriptor_, F_GETFL) | O_APPEND) != 0) fail("append to", name_);
}

void File::close() {
  const int descriptor = std::exchange(descriptor_, -1);
  if (descriptor >= 0 && descriptor != STDERR_FILENO && ::close(descriptor) != 0 && errno != EINTR) {
    fail("write to", name_);
  }
}

bool File::is_terminal() const { return isatty(descriptor_) == 1; }

std::string read_file(const std::string& path) {
  File file = File::open_input(path);
  pollfd writer{.fd = file.descriptor(), .events = POLLIN};
  poll(&writer, 1, -1);
  std::string text;
  std::array<char, 64 * kKiB> block;
  while (const std::size_t count = file.read(block)) text.append(block.data(), count);
  return text;
}

std::string read_option_file(std::string_view option, const std::string& path) {
  try {
    return read_file(path);
  } catch (const Failure& failure) {
    throw UsageError{fmt::format("{}: {}", option, failure.what())};
  }
}

void reserve_standard_descriptors() {
  for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; ++descriptor) {
    // Opened the wrong way round, so that using it is still an error.
    if (fcntl(descriptor, F_GETFD) < 0) open("/dev/null", descriptor == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
}

void write_stderr(std::string_view text) noexcept {
  while (!text.empty()) {
    const ssize_t count = ::write(STDERR_FILENO, text.data(), text.size());
    if (count < 0 && !can_retry(STDERR_FILENO, POLLOUT)) return;
    if (count > 0) text.remove_prefix(static_cast<std::size_t>(count));
  }
}

}  // namespace ep::io
