#include "connect/io/pipe_loan.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/uio.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "core/base/size.hpp"

namespace ep::io {
namespace {

constexpr std::size_t kLargestLoan = 256 * kKiB;
constexpr std::size_t kRingSize = kMiB + kLargestLoan;  // What a full pipe holds, and one more.

// A byte that no other program has a reason to lock: "ep" and "cp".
flock promise(short type) {
  return {.l_type = type, .l_whence = SEEK_SET, .l_start = 0x6570'6370, .l_len = 1};
}

std::optional<pid_t> who_promises(int pipe) {
  flock found = promise(F_WRLCK);
  const bool is_promise = fcntl(pipe, F_GETLK, &found) == 0 && found.l_type == F_RDLCK &&
                          found.l_start == promise(F_RDLCK).l_start;
  return is_promise ? std::optional{found.l_pid} : std::nullopt;
}

}  // namespace

void promise_to_copy(int pipe) {
  flock lock = promise(F_RDLCK);
  fcntl(pipe, F_SETLK, &lock);
}

void PipeLoan::Unmap::operator()(char* ring) const { munmap(ring, kRingSize); }

bool PipeLoan::may_overwrite(int pipe, std::size_t size) {
  // In this order: what has left the pipe was copied if the borrower is still there afterwards.
  int unread = 0;
  if (ioctl(pipe, FIONREAD, &unread) != 0) return false;
  if (const std::optional<pid_t> reader = who_promises(pipe); reader != borrower_) {
    ring_.reset();  // Its pages live on wherever they have gone.
    borrower_ = reader;
  }
  if (borrower_ && !ring_) {
    void* const ring = mmap(nullptr, kRingSize, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (ring != MAP_FAILED) ring_.reset(static_cast<char*>(ring));
  }
  return ring_ && static_cast<std::size_t>(unread) + size <= kRingSize;
}

std::string_view PipeLoan::lend(int pipe, std::string_view bytes) {
  while (!bytes.empty() && !is_refused_) {
    const std::size_t size = std::min({bytes.size(), kLargestLoan, kRingSize - next_});
    if (!may_overwrite(pipe, size)) break;
    std::memcpy(ring_.get() + next_, bytes.data(), size);
    for (const std::size_t end = next_ + size; next_ < end;) {
      const iovec part{ring_.get() + next_, end - next_};
      const ssize_t lent = vmsplice(pipe, &part, 1, 0);
      is_refused_ = lent < 0 && errno != EINTR && errno != EAGAIN;
      if (lent <= 0) return bytes;
      next_ += static_cast<std::size_t>(lent);
      bytes.remove_prefix(static_cast<std::size_t>(lent));
    }
    next_ %= kRingSize;
  }
  return bytes;
}

}  // namespace ep::io
