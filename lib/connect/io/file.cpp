#include "connect/io/file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/magic.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <utility>

#include "connect/io/signals.hpp"
#include "core/base/error.hpp"
#include "core/base/size.hpp"
#include "core/base/text.hpp"

namespace ep::io {
namespace {

constexpr std::size_t kDefaultPipeSize = 64 * kKiB;
constexpr int kBusyPipeSize = kMiB;  // The most that Linux grants to every user.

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
  while (poll(&waited, 1, -1) < 0 && errno == EINTR) {
  }
  return true;
}

// A file of /proc or /sys passes for a regular one, but its size means nothing.
bool is_made_on_reading(const struct statfs& system) {
  return system.f_type == PROC_SUPER_MAGIC || system.f_type == SYSFS_MAGIC;
}

// Runs a command for open file description locks on the whole file. Returns the lock as the kernel left it.
std::optional<flock> control_lock(int descriptor, int command, File::Lock kind) {
  flock lock{.l_type = static_cast<short>(kind == File::Lock::kShared ? F_RDLCK : F_WRLCK)};
  return fcntl(descriptor, command, &lock) == 0 ? std::optional{lock} : std::nullopt;
}

bool has_other_lock(int descriptor) {
  const std::optional<flock> found = control_lock(descriptor, F_OFD_GETLK, File::Lock::kExclusive);
  return found && found->l_type != F_UNLCK;
}

}  // namespace

StandardStreams& standard_streams() {
  thread_local StandardStreams streams;
  return streams;
}

bool names_stdout(const std::string& path) {
  return path == "-" || path == "/dev/stdout" || path == "/dev/fd/1";
}

bool names_stderr(const std::string& path) { return path == "/dev/stderr" || path == "/dev/fd/2"; }

bool can_be_read_only_once(const std::string& path) {
  struct stat status{};
  struct statfs system{};
  const int input = standard_streams().input;
  const bool is_known = path == "-" ? fstat(input, &status) == 0 && fstatfs(input, &system) == 0
                                    : stat(path.c_str(), &status) == 0 && statfs(path.c_str(), &system) == 0;
  return is_known && !S_ISDIR(status.st_mode) && (!S_ISREG(status.st_mode) || is_made_on_reading(system));
}

File File::standard(Role role, int descriptor, std::string name) {
  File file{descriptor, std::move(name)};
  file.role_ = role;
  return file;
}

File File::open_input(const std::string& path) {
  const int descriptor =
      path == "-" ? standard_streams().input : open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (descriptor < 0) fail("open", path);
  File file = path == "-" ? standard(Role::kStdin, descriptor, "stdin") : File{descriptor, path};
  if (file.is_pipe()) control_lock(descriptor, F_OFD_SETLK, Lock::kShared);  // For reader_of_pipe().
  return file;
}

File File::open_output(const std::string& path) {
  File file = prepare_output(path);
  file.create();
  return file;
}

File File::prepare_output(const std::string& path) {
  if (names_stdout(path)) return standard(Role::kStdout, standard_streams().output, "stdout");
  if (names_stderr(path)) return standard(Role::kStderr, STDERR_FILENO, "stderr");
  if (std::optional<File> fifo = open_fifo(path, Duration::max())) return std::move(*fifo);
  const int descriptor = open(path.c_str(), O_WRONLY | O_NONBLOCK | O_CLOEXEC);
  if (descriptor >= 0) return {descriptor, path};
  const bool can_create =
      errno == ENOENT && !path.empty() && eaccess(parent_of(path).c_str(), W_OK | X_OK) == 0;
  if (!can_create) fail("write to", path);
  File missing{-1, path};
  missing.type_ = Type::kRegular;
  return missing;
}

void File::create(mode_t permissions) {
  if (descriptor_ >= 0) return;
  descriptor_ = open(name_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, permissions);
  if (descriptor_ < 0) fail("write to", name_);
}

File File::open_private(const std::string& path) {
  const int descriptor = open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  if (descriptor < 0) fail("write to", path);
  return {descriptor, path};
}

File File::open_temporary(const std::string& folder) {
  std::string path = folder + "/.ep-XXXXXX";
  const int descriptor = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor < 0) fail("create a temporary file in", folder);
  unlink(path.c_str());
  return {descriptor, "a temporary file in " + folder};
}

// Tries again and again, because a blocking open would outlast Ctrl-C.
std::optional<File> File::open_fifo(const std::string& path, Duration timeout) {
  constexpr std::chrono::milliseconds kRetry{5};
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || !S_ISFIFO(status.st_mode)) return std::nullopt;
  for (; timeout >= Duration::zero(); timeout -= kRetry) {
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
  if (S_ISFIFO(status.st_mode)) type_ = Type::kPipe;
}

File::File(File&& other) noexcept { *this = std::move(other); }

File& File::operator=(File&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  std::swap(name_, other.name_);
  std::swap(type_, other.type_);
  std::swap(role_, other.role_);
  std::swap(is_enlarged_, other.is_enlarged_);
  return *this;
}

File::~File() {
  if (descriptor_ >= 0 && !is_standard()) ::close(descriptor_);
}

std::size_t File::read(std::span<char> into) {
  while (true) {
    const ssize_t count = ::read(descriptor_, into.data(), into.size());
    if (std::cmp_greater_equal(count, kDefaultPipeSize)) enlarge_pipe();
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
  if (bytes.size() > kDefaultPipeSize) enlarge_pipe();
  while (!bytes.empty()) {
    std::optional<BlockingWrite> watched;
    if (!is_regular()) watched.emplace();
    // After a stop, small pieces show that a slow reader is still there.
    const std::size_t size = watched && stop_requested() ? std::min(bytes.size(), 4 * kKiB) : bytes.size();
    const ssize_t count = ::write(descriptor_, bytes.data(), size);
    if (count >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(count));
    } else if (errno == EPIPE && is_stdout()) {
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

void File::sync() const {
  if (fsync(descriptor_) != 0) fail("write to", name_);
}

void File::append_only() {
  if (fcntl(descriptor_, F_SETFL, fcntl(descriptor_, F_GETFL) | O_APPEND) != 0) fail("append to", name_);
}

void File::lock(Lock kind) {
  if (!control_lock(descriptor_, F_OFD_SETLKW, kind)) fail("lock", name_);
}

bool File::try_lock(Lock kind) {
  if (control_lock(descriptor_, F_OFD_SETLK, kind)) return true;
  if (errno != EAGAIN && errno != EACCES) fail("lock", name_);
  return false;
}

bool File::is_locked_elsewhere() const { return has_other_lock(descriptor_); }

void File::enlarge_pipe() {
  if (is_pipe() && !std::exchange(is_enlarged_, true)) fcntl(descriptor_, F_SETPIPE_SZ, kBusyPipeSize);
}

void File::close() {
  if (is_stdout()) standard_streams().output = -1;
  const int descriptor = std::exchange(descriptor_, -1);
  if (descriptor >= 0 && role_ != Role::kStderr && ::close(descriptor) != 0 && errno != EINTR) {
    fail("write to", name_);
  }
}

bool File::is_terminal() const { return isatty(descriptor_) == 1; }

std::optional<struct stat> status_of(const std::string& path, int standard_descriptor) {
  struct stat status{};
  const int result = path == "-" ? fstat(standard_descriptor, &status) : stat(path.c_str(), &status);
  return result == 0 ? std::optional{status} : std::nullopt;
}

std::vector<std::string> list_folder(const std::string& path) {
  std::vector<std::string> paths;
  std::error_code error;
  for (std::filesystem::directory_iterator entry{path, error}; !error && entry != end(entry);
       entry.increment(error)) {
    paths.push_back(entry->path());
  }
  return paths;
}

bool exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

std::string parent_of(const std::string& path) {
  const std::string parent = std::filesystem::path{path}.parent_path();
  return parent.empty() ? "." : parent;
}

// A folder that may be written but not read cannot be synced, and neither can those of some file systems.
void sync_folder(const std::string& path) {
  const File folder{open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC), path};
  if (folder.descriptor() >= 0 && fsync(folder.descriptor()) != 0 && errno != EINVAL) fail("write to", path);
}

void sync_file(const std::string& path) {
  const File file{open(path.c_str(), O_WRONLY | O_NONBLOCK | O_CLOEXEC), path};
  if (file.is_regular()) file.sync();
  sync_folder(parent_of(path));
}

bool has_lost_its_reader(int descriptor) {
  pollfd watched{.fd = descriptor};
  return poll(&watched, 1, 0) > 0 && (watched.revents & (POLLERR | POLLHUP)) != 0;
}

// A tool locks a pipe before it reads, and the lock lasts as long as the tool. So the order matters here: a
// reader that has read, has no lock and is still there is not a tool.
PipeReader reader_of_pipe(int descriptor) {
  int unread = 0;
  const bool is_drained = ioctl(descriptor, FIONREAD, &unread) == 0 && unread == 0;
  if (has_other_lock(descriptor)) return PipeReader::kTool;
  if (has_lost_its_reader(descriptor)) return PipeReader::kGone;
  return is_drained ? PipeReader::kOtherProgram : PipeReader::kUnknown;
}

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
