// Cuts a file into lines, reading it in large blocks.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "base/buffer.hpp"
#include "io/file.hpp"

namespace ep::io {

struct Line {
  enum class Kind {
    kWhole,
    kUnterminated,  // The last one, with no newline.
    kTooLong,       // `text` is its beginning, and the rest is skipped.
  };

  std::span<char> text;  // Without the newline. Dies at the next fill().
  Kind kind = Kind::kWhole;
};

class LineReader {
 public:
  LineReader(File file, std::size_t longest_line) : file_(std::move(file)), longest_line_(longest_line) {}

  // Reads once, so it waits unless the file is ready.
  void fill();
  // For a caller that reads a part of the file itself: bytes that are as good as read, and whole lines that
  // are as good as handed out.
  void feed(std::string_view bytes);
  void skip_lines(std::uint64_t count) { line_number_ += count; }
  // The next line among the bytes read so far.
  std::optional<Line> next();

  // What has been read but not handed out.
  std::string_view unread() const { return buffer_.view().substr(begin_); }
  bool saw_end() const { return saw_end_; }
  // The number of the line that was handed out last, from 1.
  std::uint64_t line_number() const { return line_number_; }
  File& file() { return file_; }
  const File& file() const { return file_; }

 private:
  void forget_lines();
  std::optional<Line> without_newline();
  Line take(std::size_t end, Line::Kind kind);

  File file_;
  std::size_t longest_line_;
  Buffer buffer_;
  std::size_t begin_ = 0;
  std::size_t searched_ = 0;  // No newline lies between begin_ and here.
  std::uint64_t line_number_ = 0;
  bool skipping_ = false;
  bool saw_end_ = false;
};

}  // namespace ep::io
