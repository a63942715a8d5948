// The bytes of a file or a pipe, as a source reads them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "connect/formats/byte_source.hpp"
#include "connect/io/file.hpp"

namespace ep::source {

// A part of a regular file.
struct Extent {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;

  std::uint64_t size() const { return end - begin; }
};

// A hash of `extent`, for telling whether a file has changed. Past `budget` bytes, it is of evenly spaced
// samples.
std::uint64_t fingerprint(const io::File& file, Extent extent, std::uint64_t budget);

// A hash of the first bytes of `extent`. A file that was emptied and filled again is unlikely to keep it.
std::uint64_t hash_head(const io::File& file, Extent extent);

// Throws Failure: the file, or directory, is not the one that the checkpoint was made of.
[[noreturn]] void fail_as_changed(const std::string& name);

// Whether a read of the pipe would return at once.
bool can_read(const io::File& pipe);

// In all of these, the file outlives the source. Once a stop is requested, a regular file has nothing to
// read, so that no long record or decompression can delay the stop.
class FileBytes : public formats::ByteSource {
 public:
  // How many bytes of the file have been read.
  std::uint64_t done() const { return done_; }
  // From now on a pipe has nothing to read.
  void stop() { stopped_ = true; }

 protected:
  std::uint64_t done_ = 0;
  bool stopped_ = false;
};

// A regular file as far as it went when the run began, so that a prescan has seen all that is read.
class ExtentBytes final : public FileBytes {
 public:
  // With `head`, which hash_head() gave at that time, the last read fails if the file has been rewritten.
  ExtentBytes(const io::File& file, Extent extent, std::optional<std::uint64_t> head = std::nullopt)
      : file_(file), extent_(extent), head_(head) {}

  std::optional<std::size_t> read(std::span<char> into) override;
  bool skip(std::uint64_t bytes) override;

 private:
  const io::File& file_;
  Extent extent_;
  std::optional<std::uint64_t> head_;
};

class PipeBytes final : public FileBytes {
 public:
  explicit PipeBytes(io::File& file) : file_(file) {}

  std::optional<std::size_t> read(std::span<char> into) override;

 private:
  io::File& file_;
};

}  // namespace ep::source
