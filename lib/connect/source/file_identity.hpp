// Recognises a log file after it has been renamed, copied or compressed. An inode is not enough, since a copy
// has another, and a deleted file's is soon used again.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "connect/source/file_bytes.hpp"
#include "core/base/state.hpp"

namespace ep::source {

// What stat() says of a regular file.
struct FileStatus {
  std::uint64_t inode = 0;
  std::uint64_t size = 0;
  Duration modified{};
  bool is_deleted = false;

  static FileStatus of(const io::File& file);
  static std::optional<FileStatus> at(const std::string& path);
  bool operator==(const FileStatus&) const = default;
};

// An open file, and its first bytes once they are decompressed.
struct FileSample {
  static constexpr std::size_t kHeadSize = 4 * kKiB;

  io::File file;
  FileStatus status;
  std::string head;
  bool is_compressed = false;

  // Returns nothing if no regular file is there. Throws Failure if one is, but cannot be read.
  static std::optional<FileSample> at(const std::string& path);
};

struct Head {
  std::string bytes;
  std::string wrapping;  // As in formats::Input.
};
Head read_head(const io::File& file, Extent extent);

struct FileIdentity {
  std::uint64_t inode = 0;
  std::uint64_t head_size = 0;
  std::uint64_t head_hash = 0;

  static FileIdentity of(std::uint64_t inode, std::string_view head);

  // A short head may be no more than a header, which other files have too.
  bool is_distinctive() const { return head_size == FileSample::kHeadSize; }
  bool is_start_of(const FileSample& sample) const;
  bool is_same_file(const FileSample& sample) const {
    return inode == sample.status.inode && is_start_of(sample);
  }
  // Whether `sample` is this file or a whole copy of it.
  bool matches(const FileSample& sample) const;

  void save(StateWriter& out) const;
  void restore(StateReader& in);
};

}  // namespace ep::source
