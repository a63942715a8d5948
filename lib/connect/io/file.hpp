// An open file, pipe or terminal. Every operation throws a Failure that names it.
#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <exception>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/time.hpp"

namespace ep::io {

// Whoever read our stdout has gone, as `head` does. The tool ends quietly with status 0.
class StdoutClosed : public std::exception {};

// The descriptors that "-" stands for on this thread. Tools that share a process each have their own.
struct StandardStreams {
  int input = 0;
  int output = 1;
};
StandardStreams& standard_streams();

class File {
 public:
  // "-" is stdin. Does not wait for a FIFO's writer, so wait for readiness before the first read.
  static File open_input(const std::string& path);
  // "-" is stdout. Creates the file, but does not empty it: see truncate(). Waits for a FIFO's reader.
  static File open_output(const std::string& path);
  // The same, except that a missing file is only checked for, and left to create().
  static File prepare_output(const std::string& path);
  // Opens for writing. Returns nothing if `path` is no FIFO or pipe, or if it gets no reader in time.
  static std::optional<File> open_fifo(const std::string& path, Duration timeout);
  // Opens for reading and writing. A missing file is created for its owner alone.
  static File open_private(const std::string& path);
  // Creates a file without a name in `folder`, which vanishes when it is closed.
  static File open_temporary(const std::string& folder);

  // Takes over `descriptor`.
  File(int descriptor, std::string name);
  File(File&& other) noexcept;
  File& operator=(File&& other) noexcept;
  ~File();

  // Creates the file if prepare_output() found it missing.
  void create(mode_t permissions = 0666);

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
  void sync() const;
  void append_only();

  // Locks are advisory, and belong to this open file rather than to the process. Closing it releases them.
  enum class Lock { kShared, kExclusive };
  void lock(Lock kind);
  bool try_lock(Lock kind);
  bool is_locked_elsewhere() const;

  // Gives a busy pipe a larger buffer, so that its two ends wake each other less. Others keep the default,
  // because all of a user's pipes share one quota.
  void enlarge_pipe();

  // Reports an error that the file system kept for last. The destructor closes without a word.
  void close();

  bool is_regular() const { return type_ == Type::kRegular; }
  bool is_pipe() const { return type_ == Type::kPipe; }
  bool is_directory() const { return type_ == Type::kDirectory; }
  bool is_terminal() const;
  bool is_stdout() const { return role_ == Role::kStdout; }
  // Opened by the shell, which has also decided whether to empty it.
  bool is_standard() const { return role_ != Role::kOwn; }
  int descriptor() const { return descriptor_; }
  // The path, or "stdin" or "stdout".
  const std::string& name() const { return name_; }

 private:
  enum class Type { kRegular, kPipe, kDirectory, kOther };
  enum class Role { kOwn, kStdin, kStdout, kStderr };

  static File standard(Role role, int descriptor, std::string name);

  int descriptor_ = -1;
  std::string name_;
  Type type_ = Type::kOther;
  Role role_ = Role::kOwn;
  bool is_enlarged_ = false;
};

// Whether open_output() takes it for that descriptor, rather than open a file behind it a second time.
bool names_stdout(const std::string& path);
bool names_stderr(const std::string& path);
// Whether an input is a pipe or the like. False for one that is missing. "-" is stdin.
bool can_be_read_only_once(const std::string& path);

// Nothing if there is no such file. "-" stands for `standard_descriptor`.
std::optional<struct stat> status_of(const std::string& path, int standard_descriptor);
// The paths of what a folder holds. Empty if it cannot be read.
std::vector<std::string> list_folder(const std::string& path);
// The folder that holds `path`.
std::string parent_of(const std::string& path);

bool exists(const std::string& path);
// Makes the names in a folder durable. Syncing a new file does not do that for its name.
void sync_folder(const std::string& path);
// Makes a file and its name durable. One that has been moved away is left to whoever moved it.
void sync_file(const std::string& path);

// Who reads the pipe that `descriptor` writes to. Another program is known only once it has read all.
enum class PipeReader { kUnknown, kGone, kTool, kOtherProgram };
PipeReader reader_of_pipe(int descriptor);
// Whether a write to `descriptor` would fail because nobody reads it any more.
bool has_lost_its_reader(int descriptor);

// All of a small file.
std::string read_file(const std::string& path);
// The same for one that `option` names, such as a schema. Throws UsageError.
std::string read_option_file(std::string_view option, const std::string& path);

// Keeps a file that we open from taking the place of a closed stdin, stdout or stderr.
void reserve_standard_descriptors();

// In one piece, so that the lines of a pipeline's tools do not mix. There is nowhere to report a failure.
void write_stderr(std::string_view text) noexcept;

}  // namespace ep::io
