// Keeps the pages that the scan of a backlog has fetched, so that its reader need not fetch them again.
//
// This only saves work. What does not fit, or cannot be written, comes from the brokers a second time.
#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>

#include "connect/io/file.hpp"
#include "connect/kafka/page.hpp"

namespace ep::kafka {

// The temporary file that all partitions share.
class SpoolFile {
 public:
  struct Place {
    std::uint64_t offset;
    std::size_t size;
  };

  // Takes up to 4 GiB, and a quarter of the free space in `folder`. It stays out of one that is held in
  // memory.
  explicit SpoolFile(std::string folder);

  // Returns nothing if it is full.
  std::optional<Place> write(std::string_view bytes);
  // Appends to `out`. Throws Failure.
  void read(Place place, Buffer& out) const;

 private:
  void flush();

  std::string folder_;
  std::uint64_t limit_;
  std::optional<io::File> file_;
  std::uint64_t flushed_ = 0;
  Buffer unflushed_;  // Large writes cost half as much, and a small backlog needs no file.
};

// The pages of one partition, in order.
class Spool {
 public:
  explicit Spool(std::shared_ptr<SpoolFile> file) : file_(std::move(file)) {}

  // Keeps neither this page nor any later one if it is closed, or if the file is full.
  void add(Page& page);
  void close() { is_closed_ = true; }
  bool has_overflowed() const { return has_overflowed_; }
  // Of the last message that was kept.
  std::optional<Offset> last_offset() const { return last_offset_; }

  // Leaves `page` clear if there is none. Throws Failure.
  void take(Page& page);
  bool is_used_up() const { return is_closed_ && pages_.empty(); }

 private:
  std::shared_ptr<SpoolFile> file_;
  std::deque<SpoolFile::Place> pages_;
  std::optional<Offset> last_offset_;
  bool is_closed_ = false;
  bool has_overflowed_ = false;
};

}  // namespace ep::kafka
