// A segment is a series of chunks. Each has a header of two little-endian 64-bit numbers: its size, and its
// checksum.
#include "host/recovery/durable_log.hpp"

#include <endian.h>

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "core/base/buffer.hpp"
#include "core/base/hash.hpp"

namespace ep::recovery {
namespace {

struct ChunkHeader {
  std::uint64_t size;
  std::uint64_t checksum;
};
using ChunkHeaderBytes = std::array<char, sizeof(ChunkHeader)>;

}  // namespace

void DurableLog::append(std::string_view chunk) {
  if (!newest_) start_segment();
  const auto header =
      std::bit_cast<ChunkHeaderBytes>(ChunkHeader{htole64(chunk.size()), htole64(hash_bytes(chunk))});
  newest_->write({header.data(), header.size()});
  newest_->write(chunk);
  segments_.back().length += header.size() + chunk.size();
  if (unsynced_.empty() || unsynced_.back() != newest_) unsynced_.push_back(newest_);
}

void DurableLog::start_segment() {
  const std::uint64_t number = segments_.empty() ? 1 : segments_.back().number + 1;
  newest_ = std::make_shared<io::File>(io::File::open_private(folder_.segment_path(number)));
  segments_.push_back({.number = number});
  has_new_file_ = true;
}

void DurableLog::drop_earlier_segments() {
  if (segments_.size() > 1) segments_.erase(segments_.begin(), std::prev(segments_.end()));
  std::erase_if(unsynced_, [this](const std::shared_ptr<io::File>& file) { return file != newest_; });
}

void DurableLog::replay(const std::function<void(std::string_view)>& visit) {
  Buffer buffer;
  for (const Segment& segment : segments_) {
    const io::File file = io::File::open_input(folder_.segment_path(segment.number));
    for (std::uint64_t offset = 0; offset < segment.length;) {
      ChunkHeaderBytes bytes{};
      offset += file.read_at(offset, bytes);
      const auto header = std::bit_cast<ChunkHeader>(bytes);
      const std::uint64_t size = le64toh(header.size);
      if (offset > segment.length || size > segment.length - offset) {
        fail_as_damaged(file.name(), "a length in it is wrong");
      }
      char* const room = buffer.room(size);
      const std::string_view chunk{room, file.read_at(offset, {room, size})};
      if (hash_bytes(chunk) != le64toh(header.checksum))
        fail_as_damaged(file.name(), "its checksum is wrong");
      visit(chunk);
      offset += size;
    }
  }
}

void DurableLog::verify(const std::vector<Segment>& segments) const {
  for (const Segment& segment : segments) {
    const std::string path = folder_.segment_path(segment.number);
    const std::optional<struct stat> status = io::status_of(path, -1);
    if (!status) fail_as_damaged(path, "it is missing");
    if (std::cmp_less(status->st_size, segment.length)) fail_as_damaged(path, "it has been cut short");
  }
}

void DurableLog::resume(std::vector<Segment> segments) {
  segments_ = std::move(segments);
  for (const std::uint64_t number : folder_.segments()) {
    if (std::ranges::count(segments_, number, &Segment::number) == 0) folder_.remove_segment(number);
  }
  if (segments_.empty()) return;
  newest_ = std::make_shared<io::File>(io::File::open_private(folder_.segment_path(segments_.back().number)));
  newest_->truncate(segments_.back().length);
}

std::function<void()> DurableLog::take_sync_task() {
  return [files = std::exchange(unsynced_, {}), has_new_file = std::exchange(has_new_file_, false),
          folder = folder_.path()] {
    for (const std::shared_ptr<io::File>& file : files) file->sync();
    if (has_new_file) io::sync_folder(folder);
  };
}

}  // namespace ep::recovery
