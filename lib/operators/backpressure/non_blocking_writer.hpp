// Writes whole lines to a reader that may stall or die, and never waits for longer than it is told to.
//
// A descriptor that other processes share must not be made non-blocking. So a pipe is given a line only when
// the kernel is sure to have room for all of it, and the write neither blocks nor stops short. A socket or a
// terminal does not say how much room it has: the first is written with MSG_DONTWAIT, and the second through
// a descriptor of our own, one line at a time.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "connect/io/file.hpp"
#include "core/base/buffer.hpp"
#include "core/base/time.hpp"

namespace ep::run {

class NonBlockingWriter {
 public:
  enum class Status { kReady, kNoRoom, kFailed };

  // "-" is stdout. A FIFO that has no reader yet is opened once it has. Throws Failure.
  explicit NonBlockingWriter(std::string path);

  // Whether a line of this size can be added without make_room().
  bool has_room(std::size_t size) const { return size <= room_; }
  // Sends what was added, and waits for room. A line that is longer than the kernel can ever hold gets all
  // the room there is, and goes out piece by piece.
  Status make_room(std::size_t size, Duration timeout);
  void add(std::string_view line);
  // Gives up once the reader has taken nothing for `timeout`.
  Status send(Duration timeout);

  // Whether it is a pipe that has had no failure since it was opened.
  bool is_working_pipe() const { return file_ && kind_ == Kind::kPipe && error_ == 0; }
  // kFailed if it was such a pipe, and its reader has gone. Writes nothing.
  Status check_reader();

  // After a failure: the lines that the reader did not get whole, those left unread in its pipe too.
  std::string take_back();
  // The lines that are not sent, or only in part.
  std::string_view unsent() const { return lines_.view().substr(line_start(sent_)); }

  // Whether the present reader has not been given a line yet.
  bool is_blank() const { return is_blank_; }
  // Whether anything was written since the last call.
  bool take_progress() { return std::exchange(progress_, false); }
  // The errno of the last write, if it failed, else 0. ECONNRESET says that a socket's reader left lines
  // unread, which cannot be taken back.
  int error() const { return error_; }
  const std::string& name() const { return file_ ? file_->name() : path_; }
  // Null while a FIFO has no reader.
  io::File* file() { return file_ ? &*file_ : nullptr; }
  bool is_stdout() const { return is_stdout_; }
  bool is_terminal() const { return kind_ == Kind::kTerminal; }

 private:
  enum class Kind { kFile, kPipe, kTerminal, kSocket };

  void adopt(io::File file);
  bool reopen();
  Status wait_for_room(std::size_t size, Duration timeout);
  Status measure_room(std::size_t size);
  std::size_t unread() const;
  Status send_some(Duration timeout);
  Status write_some();
  void forget_what_was_read();
  std::size_t line_start(std::size_t offset) const;
  Status fail(int error);

  std::string path_;
  std::optional<io::File> file_;
  Kind kind_ = Kind::kPipe;
  bool is_stdout_ = false;
  Buffer lines_;  // Those before `sent_` may still be in the pipe.
  std::size_t sent_ = 0;
  std::size_t room_ = 0;
  bool is_blank_ = true;
  bool progress_ = false;
  int error_ = 0;
};

}  // namespace ep::run
