#include "io/page_donor.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>

#include "base/size.hpp"

namespace ep::io {
namespace {

constexpr std::size_t kHugePage = 2 * kMiB;
constexpr std::size_t kMapping = 2 * kHugePage;  // Has room for one that is aligned.

// If touching the first byte brings in the last.
bool becomes_huge(std::span<char> page) {
  *static_cast<volatile char*>(page.data()) = 0;
  const auto small = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  unsigned char resident = 0;
  return mincore(page.last(small).data(), small, &resident) == 0 && (resident & 1) != 0;
}

}  // namespace

void PageDonor::Unmap::operator()(char* mapping) const { munmap(mapping, kMapping); }

bool PageDonor::take_fresh_page() {
  mapping_.reset();  // The pipe keeps what it has been given.
  void* begin = mmap(nullptr, kMapping, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (begin == MAP_FAILED) return false;
  mapping_.reset(static_cast<char*>(begin));
  std::size_t size = kMapping;
  unused_ = {static_cast<char*>(std::align(kHugePage, kHugePage, begin, size)), kHugePage};
  return madvise(unused_.data(), kHugePage, MADV_HUGEPAGE) == 0 && becomes_huge(unused_);
}

std::string_view PageDonor::give(const File& pipe, std::string_view bytes) {
  while (!bytes.empty() && !declines_) {
    if (unused_.empty() && !take_fresh_page()) break;
    iovec part{unused_.data(), bytes.copy(unused_.data(), unused_.size())};
    unused_ = unused_.subspan(part.iov_len);
    while (part.iov_len > 0 && !declines_) {
      const ssize_t result = vmsplice(pipe.descriptor(), &part, 1, 0);
      declines_ = result < 0 && errno != EINTR;
      const std::size_t given = result < 0 ? 0 : static_cast<std::size_t>(result);
      part = {static_cast<char*>(part.iov_base) + given, part.iov_len - given};
      bytes.remove_prefix(given);
    }
  }
  declines_ = declines_ || !bytes.empty();
  return bytes;
}

}  // namespace ep::io
