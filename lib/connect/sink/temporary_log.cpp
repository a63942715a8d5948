#include "connect/sink/temporary_log.hpp"

#include "core/base/buffer.hpp"

namespace ep::sink {

void TemporaryLog::append(std::string_view chunk) {
  Segment& segment = segments_.back();
  if (!segment.file) segment.file = io::File::open_temporary(folder_);
  segment.file->write(chunk);
  segment.chunk_sizes.push_back(chunk.size());
}

void TemporaryLog::drop_earlier_segments() { segments_.erase(segments_.begin(), std::prev(segments_.end())); }

void TemporaryLog::replay(const std::function<void(std::string_view)>& visit) {
  Buffer buffer;
  for (const Segment& segment : segments_) {
    std::uint64_t offset = 0;
    for (const std::size_t size : segment.chunk_sizes) {
      char* const room = buffer.room(size);
      visit({room, segment.file->read_at(offset, {room, size})});
      offset += size;
    }
  }
}

}  // namespace ep::sink
