#include "connect/kafka/spool.hpp"

#include <linux/magic.h>
#include <sys/vfs.h>

#include <algorithm>

#include "core/base/error.hpp"

namespace ep::kafka {
namespace {

std::uint64_t spare_bytes_in(const std::string& folder) {
  constexpr std::uint64_t kMost = std::uint64_t{4096} * kMiB;
  struct statfs system{};
  if (statfs(folder.c_str(), &system) != 0 || system.f_type == TMPFS_MAGIC) return 0;
  return std::min(kMost, system.f_bavail * static_cast<std::uint64_t>(system.f_bsize) / 4);
}

}  // namespace

SpoolFile::SpoolFile(std::string folder) : folder_(std::move(folder)), limit_(spare_bytes_in(folder_)) {}

std::optional<SpoolFile::Place> SpoolFile::write(std::string_view bytes) {
  constexpr std::size_t kBytesPerWrite = 256 * kKiB;
  const Place place{flushed_ + unflushed_.size(), bytes.size()};
  if (place.offset + place.size > limit_) return std::nullopt;
  unflushed_.append(bytes);
  if (unflushed_.size() >= kBytesPerWrite) flush();
  return place;
}

// After a failure, the pages that were accepted stay in memory.
void SpoolFile::flush() {
  try {
    if (!file_) file_ = io::File::open_temporary(folder_);
    file_->write(unflushed_.view());
    flushed_ += unflushed_.size();
    unflushed_.clear();
  } catch (const Failure&) {
    limit_ = 0;
  }
}

void SpoolFile::read(Place place, Buffer& out) const {
  if (place.offset >= flushed_)
    return out.append(unflushed_.view().substr(place.offset - flushed_, place.size));
  if (file_->read_at(place.offset, {out.room(place.size), place.size}) < place.size)
    throw Failure{file_->name() + " has been cut short"};
  out.commit(place.size);
}

void Spool::add(Page& page) {
  if (is_closed_ || has_overflowed_ || page.bytes().empty()) return;
  const std::optional<SpoolFile::Place> place = file_->write(page.bytes().view());
  has_overflowed_ = !place;
  if (!place) return;
  pages_.push_back(*place);
  last_offset_ = page.last_offset();
}

void Spool::take(Page& page) {
  if (pages_.empty()) return;
  file_->read(pages_.front(), page.bytes());
  pages_.pop_front();
}

}  // namespace ep::kafka
