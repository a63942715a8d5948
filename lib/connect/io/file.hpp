// An open file, pipe or terminal. Every operation throws a Failure that names it.
#pragma once

#include <cstdint>
#include <exception>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "core/base/time.hpp"

namespace ep::io {

// Whoever read our stdout has gone, as `head` does. The tool ends quietly with status 0.
class StdoutClosed : public std::exception {};

class File {
 public:
  // "-" is stdin. Does not wait for a FIFO's writer, so wait for readiness before the first read.
  static File open_input(const std::string& path);
  // "-" is stdout. Creates the file, but does not empty it: see truncate(). Waits for a FIFO's reader.
  static File open_output(const std::string& path);
  // For writing. Nothing if `path` is no FIFO or pipe, or if it gets no reader in time.
  static std::optional<File> open_fifo(const std::string& path, Duration patience);

  // Takes over `descriptor`.
  File(int descriptor, std::string name);
  File(File&& other) noexcept;
  File& operator=(File&& other) noexcept;
  ~File();

  // Waits for at least one byte. Returns 0 at the end.
  std::size_t read(std::span<char> into);
  // For a regular file. Fills `into` unless the file ends first, and leaves the position alone.
  std::size_t read_at(std::uint64_t offset, std::span<char> into) const;
  // Waits until all is written. Throws StdoutClosed if this is stdout and its reader has gone.
  void write(std::string_view bytes);

  // These six are for a regular file.
  std::uint64_t size() const;
  std::uint64_t position() const;
  void seek(std::uint64_t offset);
  void truncate(std::uint64_t size);  // Also moves there.
  void sync();
  void append_only();

  // Reports an error that the file system kept for last. The destructor closes without a word.
  void close();

  bool is_regular() const { return type_ == Type::kRegular; }
  bool is_pipe() const { return type_ == Type::kPipe; }
  bool is_directory() const { return type_ == Type::kDirectory; }
  bool is_terminal() const;
  bool is_stdout() const { return descriptor_ == 1; }
  // Opened by the shell, which has also decided whether to empty it.
  bool is_standard() const { return descriptor_ <= 2; }
  int descriptor() const { return descriptor_; }
  // The path, or "stdin" or "stdout".
  const std::string& name() const { return name_; }

 private:
  enum class Type { kRegular, kPipe, kDirectory, kOther };

  int descriptor_ = -1;
  std::string name_;
  Type type_ = Type::kOther;
};

// Whether open_output() takes it for that descriptor, rather than open a file behind it a second time.
bool names_stdout(const std::string& path);
bool names_stderr(const std::string& path);
// Whether an input is a pipe or the like. False for one that is missing. "-" is stdin.
bool can_be_read_only_once(const std::string& path);

// All of a small file.
std::string read_file(const std::string& path);
// The same for one that `option` names, such as a schema. Throws UsageError.
std::string read_option_file(std::string_view option, const std::string& path);

// Keeps a file that we open from taking the place of a closed stdin, stdout or stderr.
void reserve_standard_descriptors();

// In one piece, so that the lines of a pipeline's tools do not mix. There is nowhere to report a failure.
void write_stderr(std::string_view text) noexcept;

}  // namespace ep::io
